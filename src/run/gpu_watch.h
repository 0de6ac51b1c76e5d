#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "devices/attribution.h"
#include "devices/inventory.h"
#include "platform/event_loop.h"

namespace testberth::run {

// Keeps asking the drivers how full the GPUs are, and tells the run's own use from that of others.
class GpuWatch {
 public:
  struct Links {
    std::function<void(std::string_view topic, const std::string& message)> warn_once;
    std::function<devices::Occupants(DeviceId)> occupants;
    std::function<std::vector<std::int64_t>()> own_processes;
    devices::FindOwner find_owner;
    std::function<Bytes(DeviceId)> peers_reserved;
    std::function<void(DeviceId, AttemptId, const devices::Charge&, Gauge)> charge;
    std::function<void()> after_reading;  // also when a reading will not come
  };

  // Takes the first readings before it returns.
  GpuWatch(platform::EventLoop& loop, const devices::DeviceList& list, std::vector<devices::Inventory::Source> sources,
           Links links);

  // Asks each driver, at once or as soon as it has answered the last question.
  void look();

  // The same at each tick. A driver that tells only a total shows only outsiders, and is asked half as often.
  void sample();

  // Fills in `used_outside`, `sight` and `is_gone`.
  void describe(PoolSeen& seen) const;

  // Whether readings of it keep coming: of each process there if a driver tells that, and else of its total.
  [[nodiscard]] bool watches(DeviceId device) const { return device < gpus_.size() && gpus_[device].is_read; }

 private:
  struct Gpu {
    std::optional<devices::Attribution> attribution;
    Bytes unprobed = 0;
    Bytes used_outside = 0;
    bool is_read = false;
    bool is_gone = false;
  };

  struct Source : devices::Inventory::Source {
    std::map<DeviceId, devices::Occupants> when_asked;
    bool is_wanted_again = false;
    platform::Subscription watch;
  };

  [[nodiscard]] bool is_main_source(const Source& source, DeviceId device) const;
  void look_at(Source& source);
  void ask(Source& source) const;
  void hear(Source& source);
  void take(Source& source, DeviceId device, const devices::Reading& reading);
  void give_up(Source& source, const std::string& why);

  const devices::DeviceList& list_;
  Links links_;
  std::vector<Gpu> gpus_;
  std::deque<Source> sources_;
  bool is_odd_sample_ = false;
};

}  // namespace testberth::run
