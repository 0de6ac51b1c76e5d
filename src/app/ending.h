#pragma once

#include "base/error.h"

namespace testberth::app {

// ctest's.
constexpr int kExitSuccess = 0;
constexpr int kExitUsage = 1;
constexpr int kExitFailure = 8;

// How the program is to end.
struct Ending {
  int exit_code = kExitSuccess;
  int signal = 0;  // that interrupted the run
};

// Prints the error, as one line.
Ending refuse(const Error& error, int exit_code);

}  // namespace testberth::app
