#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "model/device.h"

namespace testberth::devices {

// The host's memory as this process may use it: the machine's, or less if a cgroup limits it.
class HostMemory {
 public:
  // `root` is where /proc and /sys are found.
  explicit HostMemory(const std::filesystem::path& root = "/");

  [[nodiscard]] const Device& device() const { return device_; }

  // What all processes use that the kernel cannot take back. None if it does not tell.
  [[nodiscard]] std::optional<Bytes> used() const;

  // How often the kernel has killed for memory, in this cgroup if that is known and else on the machine.
  [[nodiscard]] std::int64_t oom_kills() const;

 private:
  struct LimitedGroup {
    std::filesystem::path folder;
    Bytes limit;
  };

  [[nodiscard]] Bytes on_gpu_nodes(const char* figure) const;

  std::filesystem::path proc_;
  std::vector<std::filesystem::path> gpu_nodes_;  // which are their cards' memory and not the host's
  std::filesystem::path own_group_;
  bool is_v2_ = false;
  std::vector<LimitedGroup> limited_;
  Device device_;
};

}  // namespace testberth::devices
