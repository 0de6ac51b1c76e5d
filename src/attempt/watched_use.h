#pragma once

#include <map>

#include "devices/attribution.h"

namespace testberth::attempt {

// What drivers, looking from outside, have charged to one attempt.
class WatchedUse {
 public:
  void take(DeviceId device, const devices::Charge& charge, Gauge gauge);

  // What it has now beyond what its probes count.
  [[nodiscard]] Bytes unprobed_on(DeviceId device) const { return entry_for(device).charge.unprobed; }
  [[nodiscard]] Bytes peak_on(DeviceId device) const { return entry_for(device).charge.peak; }
  [[nodiscard]] bool is_final_on(DeviceId device) const { return entry_for(device).charge.is_final; }
  [[nodiscard]] bool lingers_on(DeviceId device) const { return entry_for(device).charge.lingers; }

  // Adds to what the probes measured, or takes that back if the attempt's share cannot be told.
  void complete(Measurement& measured) const;

 private:
  struct Entry {
    devices::Charge charge;
    Gauge gauge = Gauge::kNvml;
  };

  [[nodiscard]] Entry entry_for(DeviceId device) const {
    const auto entry = entries_.find(device);
    return entry == entries_.end() ? Entry() : entry->second;
  }

  std::map<DeviceId, Entry> entries_;
};

}  // namespace testberth::attempt
