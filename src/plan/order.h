#pragma once

#include <vector>

#include "plan/state.h"

namespace testberth::plan {

// The order in which tests should start. A serial run has ctest's. A parallel one goes by the scarcest resource.
std::vector<TestId> starting_order(const State& state);

}  // namespace testberth::plan
