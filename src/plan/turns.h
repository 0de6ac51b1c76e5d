// Fair turns between the runs on one machine.
#pragma once

#include <functional>
#include <string>

#include "plan/state.h"

namespace testberth::plan {

// By the machine's clock. It survives the queue, and a nested run has its parent's.
Seconds born_at(const State& state, const Job& job);

// How many cores the test keeps busy, as far as is known.
double cores_of(const State& state, const Job& job);

// Apart from room: no other run has its lock, has a request held in its pools, is ahead of it in line, or is owed the
// cores.
bool is_its_turn(const State& state, const Job& job, const Need& need);

// Makes a test that could not start this run's ticket, if other runs are in its way.
void get_in_line(State& state, TestId id, const Need& need, const Room& free);

// With nothing of ours running: whether what it lacks will come as other runs finish.
bool waits_for_peers(const State& state, const Job& job, const Need& need);

// What older requests of other runs are about to take of the pool's room.
Bytes owed_to_elders(const State& state, const Job& job, PoolId pool);

// "a (its job), b (its job)": the stakes of other runs that pass `filter`.
std::string titles_of(const State& state, const std::function<bool(const Foreign&)>& filter);

}  // namespace testberth::plan
