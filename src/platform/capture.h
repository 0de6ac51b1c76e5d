#pragma once

#include "base/error.h"
#include "base/units.h"
#include "platform/command.h"

namespace testberth::platform {

struct Captured {
  bool succeeded = false;
  std::string output;
  std::string errors;
};

// Runs a helper command to its end. One that overruns `timeout` or prints more than kLargestGenerated is killed, with
// its process group and its descendants.
Result<Captured> run_and_capture(const Command& command, Seconds timeout = kNever);

}  // namespace testberth::platform
