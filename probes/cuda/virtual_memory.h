// Physical memory that a program maps by itself. It lives until its last handle and its last mapping are gone.
#pragma once

#include "probes/cuda/api.h"

namespace testberth::probe::cuda {

void intercept_virtual_memory(Calls& hooks);
void forget_virtual_memory();

}  // namespace testberth::probe::cuda
