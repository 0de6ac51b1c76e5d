// A lost device: it is paused, checked once its tests have ended, and retired if it stays dead.
#pragma once

#include "schedule/state.h"

namespace testberth::schedule {

// Pauses the device that the attempt lost.
void note_lost_device(State& state, const Lease& lease, const Ended& ended);

void check_paused_devices(State& state);
void note_check(State& state, const Checked& checked);
bool is_on_paused_device(const State& state, const Demand& demand);

}  // namespace testberth::schedule
