#include "plan/planner.h"

#include "plan/admission.h"
#include "plan/batches.h"
#include "plan/eviction.h"
#include "plan/exposure.h"
#include "plan/growth.h"
#include "plan/incidents.h"
#include "plan/leftovers.h"
#include "plan/need.h"
#include "plan/newcomers.h"
#include "plan/order.h"
#include "plan/placement.h"
#include "plan/settlement.h"
#include "plan/stakes.h"
#include "plan/stalls.h"

namespace testberth::plan {

bool calls_for_decisions(const Event& event) {
  const auto is_any_of = [&]<class... Kinds>() { return (std::holds_alternative<Kinds>(event) || ...); };
  return !is_any_of.operator()<RunBegan, DeviceFound, PoolSeen, Launched, Sampled, ResourcesOffered, SurveyFailed>();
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
    weigh_peers(state_);
    renew_waits();
    check_paused_devices(state_);
    end_unneeded_leftovers(state_);
    relieve_host(state_);
    break_stalls(state_);
    answer_requests(state_);
    admit(state_);  // a pool is not stuck if what starts now will end a server there
    if (free_stuck_pools(state_)) admit(state_);
    note_strangers(state_);
    note_exposure(state_);
  }
  return std::exchange(state_.actions, {});
}

void Planner::note(const RunBegan& began) {
  for (TestId id = 0; id < began.tests.size(); ++id) state_.jobs[id].profiles = began.tests[id].profiles;
}

void Planner::note(const DeviceFound& found) {
  state_.devices.push_back(found.device);
  Pool pool{.usable = found.device.bytes - found.device.headroom, .limit = found.limit};
  for (const int seats : {found.device.seats, state_.pools.empty() ? 0 : state_.settings.per_gpu}) {
    if (seats > 0) pool.seats = std::min(pool.seats, seats);
  }
  state_.pools.push_back(pool);
  sort_out_gpus(state_);
}

void Planner::note(const SurveyFailed& /*failed*/) {
  state_.may_have_unseen_gpus = true;
}

void Planner::note(const PoolSeen& seen) {
  Pool& pool = state_.pools[seen.pool];
  const bool was_gone = std::exchange(pool.seen, seen).is_gone;
  pool.seen.is_gone |= pool.is_retired;
  if (was_gone != pool.seen.is_gone) sort_out_gpus(state_);
}

void Planner::note(const Checked& checked) {
  note_check(state_, checked);
}

void Planner::renew_waits() {
  for (Pool& pool : state_.pools) {
    if (pool.wait && pool.outsiders() < pool.wait->outsiders - pool.usable / 64) pool.wait.reset();
  }
}

Peer Planner::stakes() const {
  return own_stakes(state_);
}

bool Planner::is_waiting() const {
  return !ordered_ || (!state_.queue.empty() && state_.slots_in_use < state_.settings.jobs) ||
         std::ranges::any_of(state_.leases, [](const auto& entry) { return !entry.second.requests.empty(); });
}

void Planner::note(const Launched& launched) {
  Lease& newcomer = state_.leases.at(launched.attempt);
  for (auto& [id, other] : state_.leases) {
    if (other.launched && !other.leftovers) other.exposure.had_neighbours = newcomer.exposure.had_neighbours = true;
  }
  newcomer.launched = true;
}

void Planner::note(const Sampled& sampled) {
  Lease& lease = state_.leases.at(sampled.attempt);
  lease.used = sampled.used;
  lease.has_gpu_open = sampled.has_gpu_open;
  lease.is_unprobed = sampled.is_unprobed;
  lease.may_open_gpu = sampled.may_open_gpu;
  lease.has_failed = sampled.has_failed;
  lease.idle_since = sampled.is_idle ? std::optional(lease.idle_since.value_or(state_.now)) : std::nullopt;
  for (PoolId pool = 0; pool < sampled.used.size(); ++pool) {
    if (sampled.used[pool] > 0) follow(state_, sampled.attempt, pool);
  }
  watch_newcomer(state_, sampled.attempt);
  if (lease.has_gpu_open) note_exposure(state_);  // it may be gone again by the next decision
}

void Planner::note(const Requested& requested) {
  Lease& lease = state_.leases.at(requested.attempt);
  set_in_pool(lease.used, requested.pool, requested.used);
  const auto earlier = lease.requests.find(requested.pool);
  const Seconds since = earlier == lease.requests.end() ? state_.now : earlier->second.since;
  lease.requests[requested.pool] = {requested.wanted, requested.can_never_fit, since};
  follow(state_, requested.attempt, requested.pool);
}

void Planner::note(const RequestDropped& dropped) {
  Lease& lease = state_.leases.at(dropped.attempt);
  lease.exposure.died_while_held |= lease.requests.erase(dropped.pool) > 0;
}

void Planner::note(const Ended& ended) {
  weigh_peers(state_);
  note_exposure(state_);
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
  keep_troubled_programs_whole(state_);
  const StartingOrder order = starting_order(state_);
  state_.order_was_searched = order.was_searched;
  std::ptrdiff_t rank = 0;
  for (const TestId id : order.tests) {
    state_.jobs[id].rank = rank++;
    if (!order.gpus.empty()) state_.jobs[id].preferred_gpu = order.gpus[id];
    if (state_.jobs[id].waits_for == 0 && !state_.jobs[id].done) state_.enqueue(id);
  }
}

}  // namespace testberth::plan
