#include "schedule/admission.h"

#include <algorithm>

#include "schedule/background.h"
#include "schedule/batches.h"
#include "schedule/demand.h"
#include "schedule/fairness.h"
#include "schedule/lost_device.h"
#include "schedule/placement.h"
#include "schedule/unmeasured_ramp.h"

namespace testberth::schedule {
namespace {

// The first test in the queue does not fit. It will by `time`, and then leave `spare`. A later test may start before it
// if it ends by then, or fits in that.
struct BackfillWindow {
  Seconds time = 0;
  std::optional<FreeCapacity> spare;

  bool lets_pass(Seconds now, const Demand& demand) {
    if (demand.seconds != kNever && now + demand.seconds <= time) return true;
    if (!spare || !spare->covers(demand)) return false;
    spare->take(demand);
    return true;
  }
};

// None if the end of every running test would not make room. Expected times are trusted only until they have let
// the test down once. After that it waits for the tests that have run longest, which no later start can put off.
std::optional<BackfillWindow> open_window_for(State& state, Task& task) {
  constexpr Seconds kTolerance = 0.25;
  const bool trusts_times = !task.window_end || state.now <= *task.window_end + kTolerance;
  auto fit = state.capacity.earliest_fit(state.now, trusts_times,
                                         [&](const FreeCapacity& then) { return demand_of(state, task, then); });
  if (!fit) return std::nullopt;
  if (!task.window_end) task.window_end = fit->time == kNever ? state.now : fit->time;
  // In a searched order, what the first in the queue leaves is meant for the second.
  const bool keeps_order = state.order_was_searched && trusts_times && fit->time != kNever;
  return BackfillWindow{std::min(fit->time, *task.window_end),
                        keeps_order ? std::nullopt : std::optional(std::move(fit->spare))};
}

// Nothing new starts in a pool while a request is held there, except what a server there is waiting to serve.
bool is_behind_held_request(const State& state, TestId test, const Demand& demand) {
  for (const auto& [id, lease] : state.capacity.leases()) {
    for (const auto& [pool, request] : lease.requests) {
      if (demand.may_use(pool) && !helps_to_end_server(state, test, pool)) return true;
    }
  }
  return is_client_of_held_server(state, test);
}

Lease& start(State& state, TestId id, const Demand& demand, const std::vector<Bytes>& reserved) {
  Task& task = state.task(id);
  const AttemptId attempt = state.next_attempt++;
  state.queue.take(id);
  task.age = task.age.value_or(attempt);
  task.born = task.born.value_or(state.peers.leases().empty() ? state.now : task.waiting_since.value_or(state.now));
  task.window_end.reset();
  task.waiting_since.reset();
  if (state.queue_claim && state.queue_claim->test == id) state.queue_claim.reset();

  Start action{.attempt = attempt,
               .reserved = reserved,
               .alone = task.alone,
               .is_whole = task.runs_whole,
               .with_barriers = task.diagnostics && task.diagnostics->stage == DiagnosticReruns::Stage::kWithBarriers,
               .gpus = demand.gpus,
               .sees_all = demand.sees_all,
               .gets_all = demand.gets_all,
               .could_have_more = state.settings.policy.reruns == Reruns::kForAnyLack && !state.settings.on_each_gpu &&
                                  sees_fewer_than_it_could(state, task, demand),
               .has_gpus_alone = task.has_gpus_alone,
               .is_new = demand.is_new,
               .offered = demand.offered,
               .unmet = demand.unmet};
  if (!demand.gpus.empty() && !state.devices[demand.gpus.front()].property(kCudaProbeProperty).empty()) {
    const Pool& pool = state.pool(demand.gpus.front());
    const Profile* profile = profile_for(task.profiles, state.devices);
    action.room = pool.usable_after_peers();
    action.driver_share = profile == nullptr ? 0 : profile->gpu_overhead.value_or(0);
  }
  std::ranges::copy_if(task.test->setups, std::back_inserter(action.failed_setups),
                       [&](TestId setup) { return state.queue.has_failed(setup); });
  action.tests = take_batch(state, id);
  action.resources = state.capacity.groups_for(*task.test);
  action.lacks_resources = state.capacity.has_spec() && !action.resources;
  state.actions.emplace_back(action);
  const bool host_is_guess =
      demand.is_guess && task.evictions == 0 && !task.test->host_memory && !state.settings.policy.is_held_by_suspending;
  return state.capacity.reserve(attempt, *task.test,
                                {.tests = action.tests,
                                 .demand = demand,
                                 .start = state.now,
                                 .reserved = reserved,
                                 .host_is_guess = host_is_guess,
                                 .is_whole = action.is_whole,
                                 .ramp = {.is_unseen = demand.is_unmeasured}});
}

// With all that it asks for.
void start(State& state, TestId id, const Demand& demand) {
  std::vector<Bytes> reserved(state.capacity.pool_count());
  for (PoolId pool = 0; pool < reserved.size(); ++pool) reserved[pool] = demand.bytes(pool);
  start(state, id, demand, reserved);
}

// For what reserves nothing.
Demand only_a_job_slot() {
  Demand demand;
  demand.set_job_slots(1);
  demand.sees_all = demand.is_new = true;
  return demand;
}

// With nothing running, no wait inside the run can make room. The test gets what there is, and must ask for the rest.
bool start_without_room(State& state, TestId id) {
  const Demand demand = demand_of(state, state.task(id), state.capacity.free());
  if (is_on_paused_device(state, demand) || waits_for_peers(state, state.task(id), demand)) return false;
  std::vector<Bytes> reserved;
  for (PoolId pool = 0; pool < state.capacity.pool_count(); ++pool) {
    const Bytes room = std::max<Bytes>(state.capacity.free_bytes(pool), 0);
    reserved.push_back(std::min(demand.bytes(pool), room));
    const Task& task = state.task(id);
    const bool is_guess = pool == kHost ? demand.is_guess && task.host_at_least == 0
                                        : demand.is_new && task.gpu_at_least == 0 && !task.test->gpu_memory;
    if (demand.bytes(pool) <= room || is_guess) continue;
    if (end_spent_background(state, pool)) return true;
    if (state.pool(pool).await_unmanaged(state.capacity.claimed(pool) + demand.bytes(pool), state.now,
                                         state.settings.hold_limit))
      return false;
  }
  start(state, id, demand, reserved).last_resort = true;
  return true;
}

void start_those_that_fit(State& state) {
  FreeCapacity free = state.capacity.free();
  std::optional<BackfillWindow> window;
  for (auto next = state.queue.ready().begin();
       next != state.queue.ready().end() && free.job_slots() > 0 && state.capacity.running() < state.most_running;) {
    const auto entry = *next++;
    const TestId id = entry.second;
    Task& task = state.task(id);
    if (!state.settings.policy.reserves) {
      start(state, id, only_a_job_slot());
      continue;
    }
    if (state.capacity.lacks_lock_or_group(*task.test) || waits_for_batches(state, id)) continue;
    const Demand demand = demand_of(state, task, free);
    const bool may_start = !is_behind_held_request(state, id, demand) && !is_on_paused_device(state, demand) &&
                           !(demand.is_unmeasured && is_ramp_full(state, demand.gpus.front())) &&
                           !(task.alone && (state.capacity.is_stopping_any() || has_unrelated_server(state, id)));
    if (may_start && free.covers(demand) && is_fair_to_start(state, task, demand) &&
        (!window || window->lets_pass(state.now, demand))) {
      start(state, id, demand);
      free.take(demand);
      next = state.queue.ready().upper_bound(entry);  // the rest of its batch has left the queue too
    } else if (may_start) {
      claim_place_in_queue(state, id, demand, free);
      if (!window && !free.covers(demand)) window = open_window_for(state, task);
    }
    if (state.settings.jobs == 1) return;  // a serial suite may rely on its order
  }
}

}  // namespace

void admit(State& state) {
  state.queue_claim.reset();
  if (!state.capacity.has_job_slot() || state.capacity.running() >= state.most_running) return;
  start_those_that_fit(state);
  const auto is_busy = [](const auto& entry) { return entry.second.stop || !entry.second.requests.empty(); };
  if (state.capacity.running() > 0 || std::ranges::any_of(state.capacity.leases(), is_busy)) return;
  for (const auto& [rank, id] : state.queue.ready()) {
    if (start_without_room(state, id) || state.settings.jobs == 1) return;
  }
}

}  // namespace testberth::schedule
