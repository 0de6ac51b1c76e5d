#pragma once

#include <optional>
#include <vector>

#include "core/device.h"
#include "probes/protocol.h"

namespace testberth::devices {

// The run's devices, the host first. One GPU is one entry, whichever process reports it.
class DeviceList {
 public:
  explicit DeviceList(Device host);

  [[nodiscard]] std::optional<DeviceId> find(const probe::DeviceFacts& facts) const;

  // `is_watched`: what others use of it will be known. Otherwise a part is left free for them.
  DeviceId add(const probe::DeviceFacts& facts, bool is_watched);

  [[nodiscard]] const std::vector<Device>& all() const { return devices_; }

 private:
  std::vector<Device> devices_;
  std::vector<probe::DeviceFacts> facts_;
};

}  // namespace testberth::devices
