#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "core/device.h"

namespace testberth {

// What recent runs of one test took on one kind of device.
struct Profile {
  std::string device_kind;   // empty if it used no GPU, or if that is not known
  std::optional<Bytes> gpu;  // null: not measured
  std::optional<Bytes> gpu_overhead;
  Bytes host = 0;
  Seconds seconds = 0;
  bool lower_bound = false;  // none of those runs passed, so it may need more
};

// The profile that applies on a machine with these devices, or null. `profiles` has the most recent first.
inline const Profile* profile_for(const std::vector<Profile>& profiles, const std::vector<Device>& devices) {
  const Profile* unmeasured = nullptr;
  for (const Profile& profile : profiles) {
    const auto is_its_kind = [&](const Device& device) { return device.kind == profile.device_kind; };
    if (!profile.gpu) {
      unmeasured = &profile;
    } else if (profile.device_kind.empty() || std::ranges::any_of(devices, is_its_kind)) {
      return &profile;
    }
  }
  return unmeasured;
}

}  // namespace testberth
