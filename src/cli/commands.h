#pragma once

#include <string>
#include <vector>

#include "app/ending.h"
#include "platform/environment.h"

namespace testberth::cli {

// Parses the arguments, and has the command that they name carried out.
app::Ending execute(const std::vector<std::string>& arguments, const Environment& environment);

}  // namespace testberth::cli
