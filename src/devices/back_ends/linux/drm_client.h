#pragma once

#include <cstdint>
#include <string_view>

#include "devices/description.h"

namespace testberth::devices {

// One open DRM file, as /proc/PID/fdinfo shows it. Several descriptors, also in several processes, may be one client.
struct DrmClient {
  probe::PciAddress card = 0;
  std::int64_t id = -1;  // -1: not told
  Bytes local = 0;       // in the card's own memory
  Bytes system = 0;      // in the host's
};

DrmClient parse_fdinfo(std::string_view text);

}  // namespace testberth::devices
