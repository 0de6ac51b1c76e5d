#pragma once

#include <sys/types.h>

#include <map>
#include <string>
#include <vector>

#include "platform/descriptor.h"
#include "platform/process_tree.h"

namespace testberth::platform {

// Watches the host memory of all the processes below one shepherd.
class MemorySampler {
 public:
  explicit MemorySampler(pid_t root) : root_(root) {}

  // `age` is the time since they started.
  MemoryUse sample(Seconds age, bool wants_loaded_files);

  [[nodiscard]] const std::vector<pid_t>& processes() const { return processes_; }

  // The names of those that are alive.
  [[nodiscard]] std::vector<std::string> names() const;

 private:
  struct Sizes {
    Bytes mapped = 0;
    Bytes resident = 0;
  };

  Sizes sizes_of(pid_t pid);
  Bytes shared_twice(Seconds age, Bytes resident);

  pid_t root_;
  std::vector<pid_t> processes_;
  std::map<pid_t, Descriptor> size_files_;
  Seconds next_listing_ = 0;
  Seconds next_maps_check_ = 0;
  Bytes mapped_then_ = 0;

  Bytes shared_twice_ = 0;
  Bytes resident_then_ = 0;
  size_t processes_then_ = 0;
  Seconds next_share_check_ = 0;
};

}  // namespace testberth::platform
