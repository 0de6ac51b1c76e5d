// What the survey helper sends on descriptor 0, a socket that no driver will print to: a Greeting, then DeviceFacts for
// each device. After that it answers each byte that it receives with one std::int64_t for each device: the bytes in use
// there by all processes, or kUseUnknown.
#pragma once

#include <cstdint>

namespace testberth::devices {

struct Greeting {
  std::uint32_t device_count = 0;
  bool probe_loaded = false;
};

constexpr std::int64_t kUseUnknown = -1;

}  // namespace testberth::devices
