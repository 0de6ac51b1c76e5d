#pragma once

#include <string>
#include <vector>

#include "base/error.h"

namespace testberth::suite {

// -I: "start,end,stride,n,n..." or a file that holds that. The result says which of the places 1 to `count` are meant.
Result<std::vector<bool>> places_in(const std::string& description, size_t count);

}  // namespace testberth::suite
