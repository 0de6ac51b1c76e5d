#pragma once

#include <chrono>

#include "core/units.h"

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

}  // namespace testberth::os
