#pragma once

#include <string>

#include "core/units.h"

namespace testberth {

// A device's place in the run's list, where the host comes first. A pool has the id of the device that owns it.
using DeviceId = size_t;
using PoolId = DeviceId;
constexpr PoolId kHost = 0;

struct Device {
  std::string id;  // the same in every process and every run
  std::string name;
  std::string kind;  // equal for devices on which a test needs the same
  Bytes bytes = 0;
  Bytes headroom = 0;               // never handed out: it covers what cannot be seen
  bool shares_host_memory = false;  // then its memory is counted in the host's pool
};

// Bounds on what an attempt uses. They differ while it is allocating or freeing.
struct UseRange {
  Bytes low = 0;
  Bytes high = 0;
};

// What the driver is assumed to take for each logical device, until it says or if it never does.
constexpr Bytes kDriverAllowance = 96 * kMiB;

}  // namespace testberth
