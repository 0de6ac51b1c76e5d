#pragma once

#include "schedule/state.h"

namespace testberth::schedule {

constexpr int kEvictionsBeforeAlone = 2;

// For an attempt that is part of a stall. It comes back alone, since it could stall the same way beside any other.
void evict_to_wait(State& state, AttemptId attempt, PoolId pool);

// Evict: ends the youngest holders of a pool in which no held request can ever be granted. Every wait ends: with
// nobody to evict and nothing to wait for, the request goes to the driver. True if it did anything.
bool free_stuck_pools(State& state);

// Host memory cannot be held, so a pool that is overdrawn loses its youngest large holders.
void relieve_host(State& state);

}  // namespace testberth::schedule
