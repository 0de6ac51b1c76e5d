// On Windows a crash is an exit code, which names the exception. Journals hold it, so every system can read these.
#pragma once

#include <cstdint>

#include "base/signals.h"

namespace testberth {

constexpr bool is_exception(int exit_code) {
  return static_cast<std::uint32_t>(exit_code) >> 28U == 0xC;
}

// The signal that ctest gives the same name, or SIGABRT for those that it calls by their code. 0 if it is no exception.
constexpr int signal_for_exception(int exit_code) {
  if (!is_exception(exit_code)) return 0;
  switch (static_cast<std::uint32_t>(exit_code)) {
    case 0xC0000005:  // an access violation
    case 0xC0000006:  // a page that could not be read
    case 0xC0000008:  // an invalid handle
    case 0xC0000025:  // going on after an exception that allows none
    case 0xC0000026:  // an invalid answer of a handler's
    case 0xC000008C:  // an index out of bounds
    case 0xC00000FD:  // a stack overflow
      return kSegmentationSignal;
    case 0xC000001D:  // an illegal instruction
    case 0xC0000096:  // a privileged one
      return kIllegalInstructionSignal;
    case 0xC000013A:
      return kInterruptSignal;
    case 0xC00002B4:  // several faults or traps of floating point at once
    case 0xC00002B5:
      return kArithmeticSignal;
    default:
      const std::uint32_t number = static_cast<std::uint32_t>(exit_code) - 0xC0000000;
      return number >= 0x8D && number <= 0x95 ? kArithmeticSignal : kAbortSignal;
  }
}

}  // namespace testberth
