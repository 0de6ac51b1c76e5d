#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "devices/description.h"
#include "platform/clock.h"
#include "platform/environment.h"
#include "platform/helper_process.h"

namespace testberth::devices {

struct HelperFiles {
  std::string helper;
  std::string probe_library;
};

// "NVML", "the Vulkan driver".
std::string title_of(Gauge back_end);

// The runner's side of one back end's helper.
class DriverHelper {
 public:
  static constexpr Seconds kPatience = 10;       // waking a sleeping GPU can take several
  static constexpr Seconds kFirstPatience = 60;  // NVIDIA's driver wakes every card as it starts

  // Starts the helper and returns at once. `environment` should enable the probes, which are thereby tried out.
  DriverHelper(Gauge back_end, const HelperFiles& files, const Environment& environment);

  [[nodiscard]] Gauge back_end() const { return back_end_; }

  // Waits, as long as its patience lasts from the start. A machine without the back end has an empty one.
  Result<Listing> listing();

  // Asks how full the devices are. The answer makes channel() readable.
  void ask(const std::vector<std::int64_t>& ours);
  [[nodiscard]] const platform::Descriptor& channel() const;
  [[nodiscard]] bool is_asked() const { return is_asked_; }
  [[nodiscard]] bool is_overdue() const { return is_asked_ && waited_.seconds() >= patience_; }

  // Waits, until kPatience after the question.
  Result<std::vector<Reading>> answer();

 private:
  Result<> await();

  Gauge back_end_;
  Seconds patience_;
  Result<std::unique_ptr<platform::HelperProcess>> process_;
  size_t device_count_ = 0;
  bool is_asked_ = false;
  platform::Stopwatch waited_;
};

}  // namespace testberth::devices
