// What the loader gives a process that asks for CUDA's driver library. Only berth-survey loads it.
#pragma once

#include <optional>
#include <string>

namespace testberth::devices {

// Arguments of berth-survey, which prints a CudaDriver. With the second, it also starts the driver.
constexpr const char* kFindCudaDriver = "find-cuda-driver";
constexpr const char* kStartCudaDriver = "start-cuda-driver";

struct CudaDriver {
  std::string path;            // empty if there is none
  int level = 0;               // of the newest front whose exports it has: 12 or 13
  bool has_bare_name = false;  // libcuda.so leads to it too
  bool is_fronted = false;     // the probe is in front of it
  std::string problem;         // why the probe cannot work with it
  std::string start;           // what cuInit and the count of devices gave
};

CudaDriver inspect_cuda_driver(bool starts_it);

std::string encode(const CudaDriver& driver);
std::optional<CudaDriver> decode_cuda_driver(std::string_view text);

}  // namespace testberth::devices
