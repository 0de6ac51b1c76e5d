#pragma once

#include <map>
#include <string>

#include "base/id.h"
#include "base/units.h"

namespace testberth {

// A device's place in the run's list, where the host comes first. A pool has the id of the device that owns it.
using DeviceId = Id<struct Device>;
using PoolId = DeviceId;
constexpr PoolId kHost = 0;

struct Device {
  std::string id;  // the same in every process and every run
  std::string name;
  std::string kind;  // equal for devices on which a test needs the same
  Bytes bytes = 0;
  Bytes headroom = 0;               // never handed out: it covers what cannot be seen
  bool shares_host_memory = false;  // then its memory is counted in the host's pool
  bool is_software = false;
  bool is_granted = true;                         // the run may use it
  bool is_listed = true;                          // otherwise only a test's own environment leads to it
  int process_slots = 0;                          // how many processes may have it open; 0: any
  Bytes enforced = 0;                             // the size that the probes make it seem to have; 0: its own
  std::map<std::string, std::string> properties;  // "vendor", "driver", "vulkan.version" and so on

  [[nodiscard]] Bytes capacity() const { return enforced > 0 ? enforced : bytes; }
  [[nodiscard]] std::string property(const std::string& key) const {
    const auto entry = properties.find(key);
    return entry == properties.end() ? "" : entry->second;
  }
};

// Of a GPU under Windows: the seconds that its watchdog allows one piece of work, or "off".
constexpr const char* kWatchdogProperty = "tdr-delay";

// Bounds on what an attempt uses. They differ while it is allocating or freeing.
struct UseRange {
  Bytes low = 0;
  Bytes high = 0;
};

// What the driver is assumed to take for each logical device, until it says or if it never does.
constexpr Bytes kDriverAllowance = 96 * kMiB;

}  // namespace testberth
