// The time for which a test waited for the runner, which is not charged to its timeout.
#pragma once

#include <algorithm>
#include <utility>

#include "base/units.h"

namespace testberth::attempt {

// The runner can be away: stopped, or blocked by whoever reads its own output. A test loses that time only if it is
// then found waiting, with a full pipe or a question from its probe.
class RunnerDelay {
 public:
  explicit RunnerDelay(Seconds now) : last_look_(now) {}

  // Each time that the runner attends to the test, which is every few hundredths of a second.
  void note_look(Seconds now) {
    if (now > last_look_ + kLongAbsence) {
      absence_ = now - last_look_;
      back_at_ = now;
    }
    last_look_ = now;
  }

  void note_waiting(Seconds now) {
    note_look(now);
    if (is_catching_up(now)) seconds_ += std::exchange(absence_, 0);
  }

  // The runner took `spent` over `size` bytes from a pipe that was full.
  void note_slow_reading(Seconds now, size_t size, Seconds spent) {
    seconds_ += std::max(spent - static_cast<double>(size) / kFairBytesPerSecond, 0.0);
    last_look_ = now;
  }

  // The runner is just back, and may yet find that the test was waiting.
  [[nodiscard]] bool is_catching_up(Seconds now) const { return absence_ > 0 && now < back_at_ + kTimeToCatchUp; }
  [[nodiscard]] Seconds seconds() const { return seconds_; }

 private:
  static constexpr Seconds kLongAbsence = 0.25;
  static constexpr Seconds kTimeToCatchUp = 0.1;
  static constexpr double kFairBytesPerSecond = 20e6;

  Seconds last_look_;
  Seconds absence_ = 0;
  Seconds back_at_ = 0;
  Seconds seconds_ = 0;
};

}  // namespace testberth::attempt
