#pragma once

#include "plan/state.h"

namespace testberth::plan {

// Reserve: starts the queued tests that fit, in order. Later ones fill gaps, but never delay the first in line.
void admit(State& state);

}  // namespace testberth::plan
