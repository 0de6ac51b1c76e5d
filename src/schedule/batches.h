// Which cases of a split program share a process. The cases of one program stand side by side in the list.
#pragma once

#include <vector>

#include "schedule/state.h"

namespace testberth::schedule {

// The tests for one process: `first`, and any cases that can go with it, which are taken out of the queue.
std::vector<TestId> take_batch(State& state, TestId first);

// Has all that is left of the case's program run in one process, with no filter.
void run_whole(State& state, TestId one_case);

// Does so for each program that has a case which failed apart from the rest.
void keep_troubled_programs_whole(State& state);

// A program that is to run whole first lets its batches end.
bool waits_for_batches(const State& state, TestId test);

}  // namespace testberth::schedule
