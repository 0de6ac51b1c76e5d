#pragma once

#include <optional>
#include <string_view>

#include "model/outcome.h"

namespace testberth::judge {

// What a test was doing, from the cores that it kept busy or waited for, if that is known, and from its stacks.
Activity activity_of(std::optional<double> load, bool is_in_probed_wait, std::string_view stacks);

}  // namespace testberth::judge
