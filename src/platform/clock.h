#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "base/units.h"

namespace testberth::platform {

// The same in every process on the machine, and never set.
inline Seconds monotonic_now() {
  return std::chrono::duration<Seconds>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// Until it is next "HH:MM[:SS] [+hhmm]". None for any other text.
std::optional<Seconds> seconds_until(const std::string& time_of_day);

// By a format of strftime's.
std::string local_time_text(std::int64_t unix_time, const char* format);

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

}  // namespace testberth::platform
