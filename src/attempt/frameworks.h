// The variables that keep frameworks from taking a whole GPU.
#pragma once

#include "model/test.h"
#include "platform/environment.h"

namespace testberth::attempt {

// Makes those that preallocate grow on demand instead. A variable that is set already stays as it is.
void let_frameworks_grow(Environment& environment);

// Fills in the test's own templates, and if it is capped, the caps. Without a GPU there is nothing to fill them with.
void tell_size(Environment& environment, const Test& test, Bytes offered, Bytes device_bytes);

}  // namespace testberth::attempt
