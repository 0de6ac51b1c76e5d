#pragma once

#include "schedule/state.h"

namespace testberth::schedule {

// Grow and hold: answers the requests that fit, oldest first, and holds the others.
void answer_requests(State& state);

// Sends a request to the driver without room for it.
void let_through(State& state, AttemptId attempt, PoolId id);

}  // namespace testberth::schedule
