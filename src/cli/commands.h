#pragma once

#include <string>
#include <vector>

#include "cli/options.h"

namespace testberth::cli {

struct Ending {
  int exit_code = kExitSuccess;
  int signal = 0;  // that interrupted the run
};

Ending execute(const std::vector<std::string>& arguments, const Environment& environment);

// Prints the error, as one line.
Ending refuse(const Error& error, int exit_code);

}  // namespace testberth::cli
