// Each context's meter. Its memory is charged to its first device.
#pragma once

#include "probes/meter.h"
#include "probes/opencl/api.h"

namespace testberth::probe {

// Null if the context is not metered, or is none.
Meter* meter_of(cl_context context);

void intercept_contexts(cl_icd_dispatch& calls);

}  // namespace testberth::probe
