// A test whose GPU memory is not known, on a device where memory cannot be held back. Such tests start one at a time,
// so that each is seen to take its memory before the next comes. Each that takes none doubles that number.
// One that is refused memory makes those after it wait for more room.
#pragma once

#include "plan/state.h"

namespace testberth::plan {

// What the next one should reserve there.
Bytes newcomers_share(const State& state, DeviceId gpu);

bool has_enough_newcomers(const State& state, DeviceId gpu);

// After a sample of the attempt, and as time passes.
void watch_newcomer(State& state, AttemptId attempt);

void note_newcomers_end(State& state, const Lease& lease, const Ended& ended);

}  // namespace testberth::plan
