#pragma once

#include "core/environment.h"
#include "core/test.h"

namespace testberth::suite {

// Applies ENVIRONMENT, then ENVIRONMENT_MODIFICATION.
Result<Environment> with_properties(Environment environment, const Test& test);

}  // namespace testberth::suite
