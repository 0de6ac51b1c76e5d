#pragma once

#include "schedule/state.h"

namespace testberth::schedule {

// Reserve: starts the queued tests that fit, in order. Later ones fill gaps, but never delay the first in line.
void admit(State& state);

}  // namespace testberth::schedule
