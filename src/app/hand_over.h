#pragma once

#include <string>
#include <vector>

#include "app/options.h"

namespace testberth::app {

// Becomes the real ctest, for its modes that are no test run. Returns only if it cannot.
Error hand_to_ctest(const Options& options, std::vector<std::string> arguments);

}  // namespace testberth::app
