// Leases as other runs see them: ours on their way out, and theirs on their way in.
#pragma once

#include <string>

#include "schedule/state.h"

namespace testberth::schedule {

// A test that sleeps is not hung while it is within twice its usual time.
std::optional<Seconds> idle_since(const Lease& lease);
// After this long, a lease that is idle is no longer taken to be on its way to finishing.
Seconds idleness_that_counts(const Settings& settings);

PublishedLease published_form_of(const State& state, AttemptId attempt);

// A place in line, for no more than can come free.
PublishedLease claim_for(const State& state, const Task& task, const Demand& demand);

// A RESOURCE_LOCK's name among all the build trees of the machine.
std::string shared_name_of(const State& state, const std::string& lock);

// All that this run holds, and its place in line.
Peer own_leases(const State& state);

// Works out `foreign` and each pool's part of it from `peers`.
void account_for_peers(State& state);

// Tells each running attempt who of other runs is beside it.
void note_peer_neighbours(State& state);

// Whether other runs have since reserved room that `own` was decided on.
bool is_overbooked(const Peer& own, const std::vector<Peer>& counted_on, const std::vector<Peer>& peers,
                   const std::vector<Device>& devices);

}  // namespace testberth::schedule
