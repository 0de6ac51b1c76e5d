// The stand-in GPUs as CUDA has them.
#pragma once

#include "shared_memory.h"

namespace stand_in {

constexpr std::uint64_t kCudaContextCost = 100U << 20U;

// The list ends at its first entry that names no device.
inline std::vector<size_t> visible_gpus() {
  std::vector<size_t> visible;
  for (const std::string& entry : items_of(setting("CUDA_VISIBLE_DEVICES", "0,1,2,3,4,5,6,7"))) {
    size_t gpu = 0;
    while (gpu < gpu_count() && entry != std::to_string(gpu) && entry != selector_of(gpu)) ++gpu;
    if (gpu == gpu_count()) break;
    visible.push_back(gpu);
  }
  return visible;
}

}  // namespace stand_in
