#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/regex.h"

namespace testberth {

// The groups of the first match, with the whole match first; a group that took no part is empty. For short texts:
// it needs a bit for each byte and node.
std::optional<std::vector<std::string_view>> find_captures(const Regex& regex, std::string_view text);

}  // namespace testberth
