#pragma once

#include <string>
#include <string_view>

#include "base/error.h"

namespace testberth::suite {

// toml++ bounds the nesting of values, but not the parts of a key, and recurses once for each.
Result<> check_dotted_keys(std::string_view toml, const std::string& file);

}  // namespace testberth::suite
