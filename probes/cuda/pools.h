// Stream-ordered memory, and that of graphs. The driver keeps both in pools, and a pool counts by what it has reserved.
#pragma once

#include "probes/cuda/api.h"

namespace testberth::probe::cuda {

void intercept_pools(Calls& hooks);

// After a wait for the GPU, which is when pools shrink.
void recount_pools();

void forget_pools();

}  // namespace testberth::probe::cuda
