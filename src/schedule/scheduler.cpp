#include "schedule/scheduler.h"

#include "schedule/admission.h"
#include "schedule/background.h"
#include "schedule/batches.h"
#include "schedule/demand.h"
#include "schedule/eviction.h"
#include "schedule/exposure.h"
#include "schedule/growth.h"
#include "schedule/lost_device.h"
#include "schedule/order.h"
#include "schedule/peers.h"
#include "schedule/placement.h"
#include "schedule/retry.h"
#include "schedule/stalls.h"
#include "schedule/unmeasured_ramp.h"

namespace testberth::schedule {

bool calls_for_decisions(const Event& event) {
  const auto is_any_of = [&]<class... Kinds>() { return (std::holds_alternative<Kinds>(event) || ...); };
  return !is_any_of.operator()<RunBegan, DeviceFound, PoolSeen, Launched, Sampled, ResourcesOffered, DiscoveryFailed>();
}

Scheduler::Scheduler(const std::vector<Test>& tests, const Settings& settings) {
  state_.settings = settings;
  state_.unfinished = tests.size();
  state_.tasks.resize(tests.size());
  for (TestId id = 0; id < tests.size(); ++id) {
    state_.tasks[id].test = &tests[id];
    state_.tasks[id].waits_for = tests[id].after.size();
    for (const TestId before : tests[id].after) state_.tasks[before].dependants.push_back(id);
  }
}

std::vector<Action> Scheduler::step(Seconds now, const Event& event) {
  state_.now = now;
  std::visit([this](const auto& fact) { note(fact); }, event);
  if (ordered_ && calls_for_decisions(event)) {
    account_for_peers(state_);
    renew_waits();
    check_paused_devices(state_);
    end_unneeded_background(state_);
    relieve_host(state_);
    break_stalls(state_);
    answer_requests(state_);
    admit(state_);  // a pool is not stuck if what starts now will end a server there
    if (free_stuck_pools(state_)) admit(state_);
    note_peer_neighbours(state_);
    note_exposure(state_);
  }
  return std::exchange(state_.actions, {});
}

void Scheduler::note(const RunBegan& began) {
  for (TestId id = 0; id < began.tests.size(); ++id) state_.tasks[id].profiles = began.tests[id].profiles;
}

void Scheduler::note(const DeviceFound& found) {
  state_.devices.push_back(found.device);
  Pool pool{.usable = found.device.bytes - found.device.headroom, .limit = found.limit};
  for (const int process_slots : {found.device.process_slots, state_.pools.empty() ? 0 : state_.settings.per_gpu}) {
    if (process_slots > 0) pool.process_slots = std::min(pool.process_slots, process_slots);
  }
  state_.pools.push_back(pool);
  sort_out_gpus(state_);
}

void Scheduler::note(const DiscoveryFailed& /*failed*/) {
  state_.may_have_unseen_gpus = true;
}

void Scheduler::note(const PoolSeen& seen) {
  Pool& pool = state_.pools[seen.pool];
  const bool was_gone = std::exchange(pool.seen, seen).is_gone;
  pool.seen.is_gone |= pool.is_retired;
  if (was_gone != pool.seen.is_gone) sort_out_gpus(state_);
}

void Scheduler::note(const Checked& checked) {
  note_check(state_, checked);
}

void Scheduler::renew_waits() {
  for (Pool& pool : state_.pools) {
    if (pool.wait && pool.unmanaged() < pool.wait->unmanaged - pool.usable / 64) pool.wait.reset();
  }
}

Peer Scheduler::leases() const {
  return own_leases(state_);
}

bool Scheduler::is_waiting() const {
  return !ordered_ || (!state_.queue.empty() && state_.slots_in_use < state_.settings.jobs) ||
         std::ranges::any_of(state_.leases, [](const auto& entry) { return !entry.second.requests.empty(); });
}

void Scheduler::note(const Launched& launched) {
  Lease& newcomer = state_.leases.at(launched.attempt);
  for (auto& [id, other] : state_.leases) {
    if (other.launched && !other.is_background) other.exposure.had_neighbours = newcomer.exposure.had_neighbours = true;
  }
  newcomer.launched = true;
}

void Scheduler::note(const Sampled& sampled) {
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
  watch_unmeasured(state_, sampled.attempt);
  if (lease.has_gpu_open) note_exposure(state_);  // it may be gone again by the next decision
}

void Scheduler::note(const Requested& requested) {
  Lease& lease = state_.leases.at(requested.attempt);
  set_in_pool(lease.used, requested.pool, requested.used);
  const auto earlier = lease.requests.find(requested.pool);
  const Seconds since = earlier == lease.requests.end() ? state_.now : earlier->second.since;
  lease.requests[requested.pool] = {requested.wanted, requested.can_never_fit, since};
  follow(state_, requested.attempt, requested.pool);
}

void Scheduler::note(const RequestDropped& dropped) {
  Lease& lease = state_.leases.at(dropped.attempt);
  lease.exposure.died_while_held |= lease.requests.erase(dropped.pool) > 0;
}

void Scheduler::note(const Ended& ended) {
  account_for_peers(state_);
  note_exposure(state_);
  settle(state_, ended);
}

void Scheduler::note(const BackgroundEnded& ended) {
  state_.leases.erase(ended.attempt);
}

void Scheduler::note(const Interrupted& /*interrupted*/) {
  ++state_.interrupts;
  halt(state_);
  for (const auto& [id, lease] : state_.leases) {
    // A fixture's server is there for its cleanup to end.
    const bool is_spared = lease.is_background ? state_.interrupts == 1 : is_cleanup_to_run(state_, lease.test);
    if (!is_spared) state_.stop(id, StopReason::kInterrupted);
  }
}

void Scheduler::note(const ResourcesOffered& offered) {
  state_.resources = state_.free_resources = offered.spec;
}

void Scheduler::note(const Tick& tick) {
  state_.most_running = tick.most_running;
  correct_guesses(state_);
  if (std::exchange(ordered_, true)) return;
  keep_troubled_programs_whole(state_);
  const StartingOrder order = starting_order(state_);
  state_.order_was_searched = order.was_searched;
  std::ptrdiff_t rank = 0;
  for (const TestId id : order.tests) {
    state_.tasks[id].rank = rank++;
    if (!order.gpus.empty()) state_.tasks[id].preferred_gpu = order.gpus[id];
    if (state_.tasks[id].waits_for == 0 && !state_.tasks[id].done) state_.enqueue(id);
  }
}

}  // namespace testberth::schedule
