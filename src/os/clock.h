#pragma once

#include <chrono>

#include "base/units.h"

namespace testberth::os {

// The same in every process on the machine, and never set.
inline Seconds monotonic_now() {
  return std::chrono::duration<Seconds>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

class Stopwatch {
 public:
  [[nodiscard]] Seconds seconds() const { return monotonic_now() - start_; }

 private:
  Seconds start_ = monotonic_now();
};

// Time that runs out, so that several waits can share one limit. By default it never does.
class Countdown {
 public:
  Countdown() = default;
  explicit Countdown(Seconds seconds) : end_(monotonic_now() + seconds) {}

  [[nodiscard]] Seconds left() const { return end_ - monotonic_now(); }
  [[nodiscard]] bool has_run_out() const { return left() <= 0; }

 private:
  Seconds end_ = kNever;
};

}  // namespace testberth::os
