#include "plan/planner.h"

#include "plan/admission.h"
#include "plan/eviction.h"
#include "plan/growth.h"
#include "plan/leftovers.h"
#include "plan/need.h"
#include "plan/order.h"
#include "plan/settlement.h"

namespace testberth::plan {

bool calls_for_decisions(const Event& event) {
  const auto is_any_of = [&]<class... Kinds>() { return (std::holds_alternative<Kinds>(event) || ...); };
  return !is_any_of.operator()<RunBegan, DeviceFound, PoolSeen, Launched, Sampled, ResourcesOffered>();
}

Planner::Planner(const std::vector<Test>& tests, const Settings& settings) {
  state_.settings = settings;
  state_.unfinished = tests.size();
  state_.jobs.resize(tests.size());
  for (TestId id = 0; id < tests.size(); ++id) {
    state_.jobs[id].test = &tests[id];
    state_.jobs[id].waits_for = tests[id].after.size();
    for (const TestId before : tests[id].after) state_.jobs[before].dependants.push_back(id);
  }
}

std::vector<Action> Planner::step(Seconds now, const Event& event) {
  state_.now = now;
  std::visit([this](const auto& fact) { note(fact); }, event);
  if (ordered_ && calls_for_decisions(event)) {
    end_unneeded_leftovers(state_);
    relieve_host(state_);
    answer_requests(state_);
    admit(state_);  // a pool is not stuck if what starts now will end a server there
    if (free_stuck_pools(state_)) admit(state_);
    for (auto& [id, lease] : state_.leases) {
      lease.was_held |= !lease.requests.empty() || is_client_of_held_server(state_, lease.test);
    }
  }
  return std::exchange(state_.actions, {});
}

void Planner::note(const RunBegan& began) {
  for (TestId id = 0; id < began.tests.size(); ++id) state_.jobs[id].profiles = began.tests[id].profiles;
}

void Planner::note(const DeviceFound& found) {
  state_.devices.push_back(found.device);
  state_.pools.push_back({.usable = found.device.bytes - found.device.headroom, .limit = found.limit});
}

void Planner::note(const PoolSeen& seen) {
  Pool& pool = state_.pools[seen.pool];
  const bool peers_moved = std::exchange(pool.seen, seen).peers_reserved != seen.peers_reserved;
  if (pool.wait && (peers_moved || pool.outside() < pool.wait->outside - pool.usable / 64)) pool.wait.reset();
}

void Planner::note(const Launched& launched) {
  Lease& newcomer = state_.leases.at(launched.attempt);
  for (auto& [id, other] : state_.leases) {
    if (other.launched && !other.leftovers) other.had_neighbours = newcomer.had_neighbours = true;
  }
  newcomer.launched = true;
}

void Planner::note(const Sampled& sampled) {
  Lease& lease = state_.leases.at(sampled.attempt);
  lease.used = sampled.used;
  lease.has_gpu_open = sampled.has_gpu_open;
  if (!lease.has_gpu_open || lease.leftovers) return;
  for (auto& [id, other] : state_.leases) {
    if (id != sampled.attempt && other.has_gpu_open && !other.leftovers) other.shared_gpu = lease.shared_gpu = true;
  }
}

void Planner::note(const Requested& requested) {
  Lease& lease = state_.leases.at(requested.attempt);
  set_in_pool(lease.used, requested.pool, requested.used);
  Lease::Request& request =
      lease.requests.try_emplace(requested.pool, Lease::Request{.since = state_.now}).first->second;
  request = {requested.wanted, requested.can_never_fit, request.since};
}

void Planner::note(const RequestDropped& dropped) {
  state_.leases.at(dropped.attempt).requests.erase(dropped.pool);
}

void Planner::note(const Ended& ended) {
  settle(state_, ended);
}

void Planner::note(const LeftoversEnded& ended) {
  state_.leases.erase(ended.attempt);
}

void Planner::note(const Interrupted& /*interrupted*/) {
  ++state_.interrupts;
  halt(state_);
  for (const auto& [id, lease] : state_.leases) {
    // A fixture's server is there for its cleanup to end.
    const bool is_spared = lease.leftovers ? state_.interrupts == 1 : is_cleanup_to_run(state_, lease.test);
    if (!is_spared) state_.stop(id, StopReason::kInterrupted);
  }
}

void Planner::note(const ResourcesOffered& offered) {
  state_.resources = state_.free_resources = offered.spec;
}

void Planner::note(const Tick& tick) {
  state_.most_running = tick.most_running;
  correct_guesses(state_);
  if (std::exchange(ordered_, true)) return;
  const StartingOrder order = starting_order(state_);
  state_.order_was_searched = order.was_searched;
  std::ptrdiff_t rank = 0;
  for (const TestId id : order.tests) {
    state_.jobs[id].rank = rank++;
    if (state_.jobs[id].waits_for == 0) state_.enqueue(id);
  }
}

}  // namespace testberth::plan
