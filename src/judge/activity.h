#pragma once

#include <string_view>

#include "model/outcome.h"

namespace testberth::judge {

// What a test was doing, from the cores that it kept busy or waited for, and from its stacks.
Activity activity_of(double load, bool is_in_probed_wait, std::string_view stacks);

}  // namespace testberth::judge
