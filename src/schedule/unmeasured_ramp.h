// A test whose GPU memory is not known, on a device where memory cannot be held back. Such tests start one at a time,
// so that each is seen to take its memory before the next comes. Each that takes none doubles that number.
// One that is refused memory makes those after it wait for more room.
#pragma once

#include "schedule/state.h"

namespace testberth::schedule {

// What the next one should reserve there.
Bytes unmeasured_share(const State& state, DeviceId gpu);

bool is_ramp_full(const State& state, DeviceId gpu);

// After a sample of the attempt, and as time passes.
void watch_unmeasured(State& state, AttemptId attempt);

void note_unmeasured_end(State& state, const Lease& lease, const Ended& ended);

// Whether a new test there must be expected to take memory that no probe can hold back.
bool is_only_watched(const State& state, DeviceId gpu);

// Newcomers that ran out together are mostly of a size. So each is first run again with as much as the largest new
// test took, and has the GPU to itself only if that fails too. True if the job is to have that first rerun.
bool gets_room_like_others(const State& state, const Lease& lease, Task& task, const Evidence& evidence);
Bytes room_like_others(const State& state, DeviceId gpu);

}  // namespace testberth::schedule
