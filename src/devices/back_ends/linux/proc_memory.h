#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "devices/host_memory.h"

namespace testberth::devices {

// The host's memory, by /proc and the cgroups that this process is in.
class ProcMemory final : public HostMemory {
 public:
  // `root` is where /proc and /sys are found.
  explicit ProcMemory(const std::filesystem::path& root);

  [[nodiscard]] std::optional<Bytes> used() const override;
  [[nodiscard]] std::int64_t oom_kills() const override;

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
};

}  // namespace testberth::devices
