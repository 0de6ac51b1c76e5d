// The GPU APIs that have a probe, and all that differs between them.
#pragma once

#include <algorithm>

#include "model/outcome.h"

namespace testberth {

struct ProbedApi {
  Gauge gauge;
  std::string_view title;
  std::string_view library;     // as it shows among a process's mapped files
  Bytes allowance;              // for the driver's share of each logical device or context, until that is measured
  Bytes largest_share;          // more than this beside the probe's figure is another API's memory
  std::string_view lost_error;  // what a program gets when its device is reset
};

// In the order of probe::Api.
constexpr std::array kProbedApis{
    ProbedApi{Gauge::kVulkan, "Vulkan", "/libvulkan", kDriverAllowance, 256 * kMiB, "VK_ERROR_DEVICE_LOST"},
    ProbedApi{Gauge::kOpenCl, "OpenCL", "/libOpenCL.so", kDriverAllowance, 256 * kMiB, "CL_OUT_OF_RESOURCES"},
    ProbedApi{Gauge::kCuda, "CUDA", "/libcuda.so", 600 * kMiB, 2 * kGiB, "cudaErrorLaunchTimeout"},
};

constexpr bool is_probe(Gauge gauge) {
  return std::ranges::find(kProbedApis, gauge, &ProbedApi::gauge) != kProbedApis.end();
}

// Of a gauge that is a probe.
constexpr const ProbedApi& api_of(Gauge gauge) {
  return *std::ranges::find(kProbedApis, gauge, &ProbedApi::gauge);
}

// A device has this property if the run's tests get the CUDA probe there.
constexpr const char* kCudaProbeProperty = "cuda.probe";

}  // namespace testberth
