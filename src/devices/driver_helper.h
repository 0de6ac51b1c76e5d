#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/environment.h"
#include "devices/description.h"
#include "os/clock.h"
#include "os/descriptor.h"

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
  DriverHelper(const DriverHelper&) = delete;
  DriverHelper& operator=(const DriverHelper&) = delete;
  ~DriverHelper();

  [[nodiscard]] Gauge back_end() const { return back_end_; }

  // Waits, as long as its patience lasts from the start. A machine without the back end has an empty one.
  Result<Listing> listing();

  // Asks how full the devices are. The answer makes fd() readable.
  void ask(const std::vector<std::int64_t>& ours);
  [[nodiscard]] int fd() const { return channel_.get(); }
  [[nodiscard]] bool is_asked() const { return is_asked_; }
  [[nodiscard]] bool is_overdue() const { return is_asked_ && milliseconds_left() == 0; }

  // Waits, until kPatience after the question.
  Result<std::vector<Reading>> answer();

 private:
  Result<> await();
  [[nodiscard]] int milliseconds_left() const;

  Gauge back_end_;
  Seconds patience_;
  Result<pid_t> helper_;
  os::Descriptor channel_;
  size_t device_count_ = 0;
  bool is_asked_ = false;
  os::Stopwatch waited_;
};

}  // namespace testberth::devices
