// What a test leaves running may be a server that later tests use, so it keeps its lease while that may be so.
#pragma once

#include "schedule/state.h"

namespace testberth::schedule {

// Ends a fixture's background processes after its cleanup, and all at the end.
void end_unneeded_background(State& state);

// For want of room: ends the background processes in `pool` whose dependants have all finished. False if there are
// none.
bool end_spent_background(State& state, PoolId pool);

// The background processes of the tests that `test` depends on, directly or not: the servers that it may use.
std::vector<const Lease*> servers_of(const State& state, TestId test);

// One of its servers waits for memory, so it may be waiting too.
bool is_client_of_held_server(const State& state, TestId test);

// It must run before a server in `pool` can be ended, and nothing keeps it from finishing.
bool helps_to_end_server(const State& state, TestId test, PoolId pool);

// There is a server on a GPU that `test` does not use, and that other tests still do.
bool has_unrelated_server(const State& state, TestId test);

}  // namespace testberth::schedule
