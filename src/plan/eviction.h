#pragma once

#include "plan/state.h"

namespace testberth::plan {

// Evict: ends the youngest holders of a pool in which no held request can ever be granted. Every wait ends: with
// nobody to evict and nothing to wait for, the request goes to the driver. True if it did anything.
bool free_stuck_pools(State& state);

// Host memory cannot be held, so a pool that is overdrawn loses its youngest large holders.
void relieve_host(State& state);

}  // namespace testberth::plan
