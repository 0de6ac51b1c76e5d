#pragma once

#include "plan/state.h"

namespace testberth::plan {

// Decides whether an ended attempt stands or its test runs again, and frees what it held.
void settle(State& state, const Ended& ended);

}  // namespace testberth::plan
