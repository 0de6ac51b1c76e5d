#pragma once

#include <chrono>

#include "core/units.h"

namespace testberth::os {

// The same in every process on the machine, and never set.
inline Seconds monotonic_now() {
  return std::chrono::duration<Seconds>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace testberth::os
