// What each attempt is exposed to while it runs: who is beside it, how much they hold, and how long it is held.
#pragma once

#include "schedule/rerun_rule.h"
#include "schedule/state.h"

namespace testberth::schedule {

// Adds the present moment to the exposure of every running attempt.
void note_exposure(State& state);

// Of an attempt that has just ended, as they concern `test`, which is its own or one of its batch.
Circumstances circumstances_of(const State& state, const Lease& lease, const Ended& ended, TestId test);

}  // namespace testberth::schedule
