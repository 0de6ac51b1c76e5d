// The memory that belongs to a context: plain allocations, arrays and managed memory.
#pragma once

#include "probes/cuda/api.h"

namespace testberth::probe::cuda {

void intercept_memory(Calls& hooks);

// The context has ended.
void free_all_in(Context context);

void forget_memory();

}  // namespace testberth::probe::cuda
