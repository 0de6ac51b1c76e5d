#include "attempt/frameworks.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/text.h"

namespace testberth::attempt {
namespace {

std::string filled(std::string text, Bytes offered, double fraction) {
  for (const auto& [name, value] : {std::pair<std::string_view, std::string>{"{gpu_bytes}", std::to_string(offered)},
                                    {"{gpu_mib}", std::to_string(offered / kMiB)},
                                    {"{gpu_fraction}", fmt::format("{}", fraction)}}) {
    for (size_t at = 0; (at = text.find(name, at)) != std::string::npos;) text.replace(at, name.size(), value);
  }
  return text;
}

void set_caps(Environment& environment, Bytes offered, double fraction) {
  const std::string mebibytes = std::to_string(std::max<Bytes>(offered / kMiB, 1));  // 0 would mean no cap
  environment.try_emplace("FLAGS_gpu_memory_limit_mb", mebibytes);
  environment.try_emplace("TF_PER_DEVICE_MEMORY_LIMIT_MB", mebibytes);
  environment.try_emplace("CUPY_GPU_MEMORY_LIMIT", std::to_string(offered));
  environment.try_emplace("MXNET_GPU_MEM_POOL_RESERVE", fmt::format("{:.0f}", std::floor(100 * (1 - fraction))));
  // JAX refuses to start if both its old and its new name are set.
  if (!environment.contains("XLA_CLIENT_MEM_FRACTION"))
    environment.try_emplace("XLA_PYTHON_CLIENT_MEM_FRACTION", fmt::format("{}", fraction));
  // PyTorch reads only the first of these that is set.
  constexpr std::array kTorchNames{"PYTORCH_CUDA_ALLOC_CONF", "PYTORCH_HIP_ALLOC_CONF", "PYTORCH_ALLOC_CONF"};
  const auto name = std::ranges::find_if(kTorchNames, [&](const char* one) { return environment.contains(one); });
  std::string& torch = environment[name == kTorchNames.end() ? kTorchNames.front() : *name];
  if (torch.find("per_process_memory_fraction") == std::string::npos)
    torch = appended(torch, ",", fmt::format("per_process_memory_fraction:{}", fraction));
}

}  // namespace

void let_frameworks_grow(Environment& environment) {
  environment.try_emplace("FLAGS_allocator_strategy", "auto_growth");
  environment.try_emplace("TF_FORCE_GPU_ALLOW_GROWTH", "true");
  environment.try_emplace("XLA_PYTHON_CLIENT_PREALLOCATE", "false");
}

void tell_size(Environment& environment, const Test& test, Bytes offered, Bytes device_bytes) {
  const double exact = static_cast<double>(offered) / static_cast<double>(device_bytes);
  const double fraction = std::clamp(std::floor(1000 * exact), 1.0, 1000.0) / 1000;
  for (const std::string& assignment : test.sized_environment) {
    const size_t equals = assignment.find('=');
    environment[assignment.substr(0, equals)] = filled(assignment.substr(equals + 1), offered, fraction);
  }
  if (test.is_capped) set_caps(environment, offered, fraction);
}

}  // namespace testberth::attempt
