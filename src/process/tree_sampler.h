#pragma once

#include <sys/types.h>

#include <map>
#include <set>
#include <string>
#include <vector>

#include "model/probed_api.h"
#include "os/descriptor.h"

namespace testberth::process {

// The GPU APIs whose libraries a process was seen to have loaded.
struct GpuLibraries {
  std::set<Gauge> probed;
  bool unprobed = false;
};

// Watches the host memory of all the processes below one shepherd.
class TreeSampler {
 public:
  explicit TreeSampler(pid_t root) : root_(root) {}

  // Their resident memory now, with pages that they share counted once. `age` is the time since they started.
  Bytes sample(Seconds age);

  [[nodiscard]] const GpuLibraries& loaded() const { return loaded_; }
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
  void look_for_gpu_libraries();

  pid_t root_;
  std::vector<pid_t> processes_;
  std::map<pid_t, os::Descriptor> size_files_;
  Seconds next_listing_ = 0;
  Seconds next_library_check_ = 0;
  Bytes mapped_then_ = 0;
  GpuLibraries loaded_;

  Bytes shared_twice_ = 0;
  Bytes resident_then_ = 0;
  size_t processes_then_ = 0;
  Seconds next_share_check_ = 0;
};

}  // namespace testberth::process
