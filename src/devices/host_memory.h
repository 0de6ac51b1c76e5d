#pragma once

#include <memory>
#include <optional>

#include "model/device.h"

namespace testberth::devices {

// The host's memory as this process may use it: the machine's, or less if a cgroup or a job object limits it.
class HostMemory {
 public:
  virtual ~HostMemory() = default;

  [[nodiscard]] const Device& device() const { return device_; }

  // What all processes use that the kernel cannot take back. None if it does not tell.
  [[nodiscard]] virtual std::optional<Bytes> used() const = 0;

  // How often the kernel has killed for memory, in this cgroup if that is known and else on the machine.
  [[nodiscard]] virtual std::int64_t oom_kills() const = 0;

 protected:
  void describe(std::string id, Bytes bytes) {
    device_ = {.id = std::move(id), .name = "host", .bytes = bytes, .headroom = std::min(bytes / 20, 512 * kMiB)};
  }

 private:
  Device device_;
};

std::unique_ptr<HostMemory> open_host_memory();

}  // namespace testberth::devices
