// What a test leaves running may be a server that later tests use, so it keeps its lease while that may be so.
#pragma once

#include "plan/state.h"

namespace testberth::plan {

// Ends a fixture's leftovers after its cleanup, those that hold GPU memory for no test at once, and all at the end.
void end_unneeded_leftovers(State& state);

// For want of room: ends the leftovers in `pool` whose dependants have all finished. False if there are none.
bool end_spent_leftovers(State& state, PoolId pool);

}  // namespace testberth::plan
