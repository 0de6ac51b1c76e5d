// How often a tree is looked at, and what counts as idle. They are the same on every system.
#pragma once

#include <algorithm>

#include "base/units.h"

namespace testberth::platform {

// Of one core.
constexpr double kIdleLoad = 0.05;

// Between two looks at its CPU time, by its age at the first.
constexpr Seconds least_cpu_interval(Seconds age, bool is_due) {
  return is_due ? 0.05 : std::clamp(age, 0.4, 2.0);
}

// The age at which its libraries are listed again.
constexpr Seconds next_library_check(Seconds age) {
  return age + std::min(age / 2, 2.0);
}

}  // namespace testberth::platform
