// The calls that take or give back device memory. The driver checks every argument, so its errors are its own.
#pragma once

#include "probes/opencl/api.h"

namespace testberth::probe {

void intercept_memory(cl_icd_dispatch& calls);

}  // namespace testberth::probe
