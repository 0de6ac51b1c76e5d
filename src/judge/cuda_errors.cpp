#include "judge/cuda_errors.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace testberth::judge {
namespace {

struct CudaError {
  int code;
  Cause cause;
  std::string_view name;
};

constexpr auto kCudaErrors = std::to_array<CudaError>({
    {46, Cause::kDeviceBusy, "DEVICE_UNAVAILABLE"},
    {214, Cause::kDeviceLost, "ECC_UNCORRECTABLE"},
    {220, Cause::kDeviceLost, "NVLINK_UNCORRECTABLE"},
    {700, Cause::kDeviceFault, "ILLEGAL_ADDRESS"},
    {702, Cause::kDeviceLost, "LAUNCH_TIMEOUT"},
    {710, Cause::kDeviceFault, "ASSERT"},
    {714, Cause::kDeviceFault, "HARDWARE_STACK_ERROR"},
    {715, Cause::kDeviceFault, "ILLEGAL_INSTRUCTION"},
    {716, Cause::kDeviceFault, "MISALIGNED_ADDRESS"},
    {717, Cause::kDeviceFault, "INVALID_ADDRESS_SPACE"},
    {718, Cause::kDeviceFault, "INVALID_PC"},
    {719, Cause::kDeviceFault, "LAUNCH_FAILED"},
    {805, Cause::kNoDevice, "MPS_CONNECTION_FAILED"},
    {806, Cause::kDeviceLost, "MPS_RPC_FAILURE"},
    {807, Cause::kDeviceBusy, "MPS_SERVER_NOT_READY"},
    {808, Cause::kDeviceBusy, "MPS_MAX_CLIENTS_REACHED"},
    {809, Cause::kDeviceBusy, "MPS_MAX_CONNECTIONS_REACHED"},
    {810, Cause::kDeviceLost, "MPS_CLIENT_TERMINATED"},
});

}  // namespace

Evidence cuda_error_evidence(std::int64_t code) {
  const auto error = std::ranges::find(kCudaErrors, code, &CudaError::code);
  if (error == kCudaErrors.end()) return {};
  return {.cause = error->cause,
          .text = fmt::format("the driver gave it CUDA_ERROR_{} ({})", error->name, code),
          .is_observed = true};
}

size_t find_failed_self_test(std::string_view output) {
  for (const std::string_view line : split(output, '\n')) {
    const bool has_its_words =
        line.find("integrity checks failed") != std::string::npos && to_lower(line).find("cuda") != std::string::npos;
    if (has_its_words || line.find("cudaErrorSoftwareValidityNotEstablished") != std::string::npos)
      return static_cast<size_t>(line.data() - output.data());
  }
  return std::string::npos;
}

}  // namespace testberth::judge
