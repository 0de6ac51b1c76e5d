#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "core/units.h"

namespace testberth::process {

// Watches the host memory of all the processes below one shepherd.
class TreeSampler {
 public:
  explicit TreeSampler(pid_t root) : root_(root) {}

  // Their resident memory now, with pages that they share counted once. `age` is the time since they started.
  Bytes sample(Seconds age);

  // Whether one of them was seen with a GPU API's library loaded: Vulkan's, or one that no probe covers.
  [[nodiscard]] bool loaded_vulkan() const { return loaded_vulkan_; }
  [[nodiscard]] bool loaded_other_gpu_api() const { return loaded_other_gpu_api_; }

  // The names of those that are alive.
  [[nodiscard]] std::vector<std::string> names() const;

 private:
  Bytes shared_twice(Seconds age, Bytes resident);
  void look_for_gpu_libraries();

  pid_t root_;
  std::vector<pid_t> processes_;
  Seconds next_listing_ = 0;
  Seconds next_library_check_ = 0;
  bool loaded_vulkan_ = false;
  bool loaded_other_gpu_api_ = false;

  Bytes shared_twice_ = 0;
  Bytes resident_then_ = 0;
  size_t processes_then_ = 0;
  Seconds next_share_check_ = 0;
};

}  // namespace testberth::process
