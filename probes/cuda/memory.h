// The memory that belongs to a context: plain allocations, arrays and managed memory.
#pragma once

#include "probes/cuda/cards.h"

namespace testberth::probe::cuda {

void intercept_memory(Calls& hooks);

// The context has ended.
void free_all_in(Context context);

// A pool's allocations are counted with it. Those that outlive it are counted singly, and `outlive` gives their sum.
void note_in_pool(Address address, size_t size, Pool pool, Card* card);
std::int64_t outlive(Pool pool);

void forget_memory();

}  // namespace testberth::probe::cuda
