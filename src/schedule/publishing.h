// This run's leases as other runs see them.
#pragma once

#include <string>

#include "schedule/state.h"

namespace testberth::schedule {

// A test that sleeps is not hung while it is within twice its usual time.
std::optional<Seconds> idle_since(const Lease& lease);

PublishedLease published_form_of(const State& state, AttemptId attempt);

// A place in line, for no more than can come free.
PublishedLease claim_for(const State& state, const Task& task, const Demand& demand);

// A RESOURCE_LOCK's name among all the build trees of the machine.
std::string shared_name_of(const State& state, const std::string& lock);

// All that this run holds, and its place in line.
Peer own_leases(const State& state);

// Whether other runs have since reserved room that `own` was decided on.
bool is_overbooked(const Peer& own, const std::vector<Peer>& counted_on, const std::vector<Peer>& peers,
                   const std::vector<Device>& devices);

}  // namespace testberth::schedule
