#pragma once

#include <string>
#include <vector>

#include "app/options.h"

namespace testberth::cli {

// A flag beats a preset, and both beat the flag's variable. An unknown flag and a stray word are errors.
Result<app::Options> parse_options(const std::vector<std::string>& arguments, const Environment& environment);

// Adds the settings file of the commands that read one. Its keys set the flags that have not been given.
Result<app::Options> with_settings(app::Options options);

}  // namespace testberth::cli
