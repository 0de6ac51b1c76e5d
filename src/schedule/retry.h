#pragma once

#include "schedule/state.h"

namespace testberth::schedule {

// Decides whether an ended attempt stands or its test runs again, and frees what it held.
void settle(State& state, const Ended& ended);

// Whether the test cleans up after one that has started, so that it runs even when the run is cut short.
bool is_cleanup_to_run(const State& state, TestId id);

// Drops every test that has not begun, and after an interrupt every one that is not running, except those cleanups.
void halt(State& state);

}  // namespace testberth::schedule
