#include "schedule/admission.h"

#include <algorithm>
#include <tuple>

#include "schedule/background.h"
#include "schedule/batches.h"
#include "schedule/demand.h"
#include "schedule/fairness.h"
#include "schedule/lost_device.h"
#include "schedule/placement.h"
#include "schedule/resource_groups.h"
#include "schedule/unmeasured_ramp.h"

namespace testberth::schedule {
namespace {

// What is kept for the first test in line: it starts by `time`, and leaves `spare` to others.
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
// the job down once. After that it waits for the tests that have run longest, which no newcomer can put off.
std::optional<BackfillWindow> window_for(State& state, Task& task) {
  constexpr Seconds kTolerance = 0.25;
  const bool trusts_times = !task.window_end || state.now <= *task.window_end + kTolerance;
  std::vector<std::tuple<Seconds, AttemptId, const Lease*>> ends;
  for (const auto& [id, lease] : state.leases) {
    if (lease.is_background && !lease.stop) continue;
    const Seconds end = lease.stop ? state.now : std::max(state.now, lease.start + lease.demand.seconds);
    ends.emplace_back(trusts_times ? end : kNever, id, &lease);
  }
  std::ranges::sort(ends);
  FreeCapacity then = state.unclaimed();
  for (const auto& [end, id, lease] : ends) {
    then.take_back(*lease);
    const Demand demand = demand_of(state, task, then);
    if (!then.covers(demand)) continue;
    then.take(demand);
    if (!task.window_end) task.window_end = end == kNever ? state.now : end;
    // In a searched order, what the first in line leaves is meant for the second.
    const bool keeps_order = state.order_was_searched && trusts_times && end != kNever;
    return BackfillWindow{std::min(end, *task.window_end), keeps_order ? std::nullopt : std::optional(then)};
  }
  return std::nullopt;
}

// A test whose groups can never fit does not wait: it is started to be failed.
bool lacks_lock_or_resources(const State& state, const Task& task) {
  const auto& groups = task.test->resource_groups;
  if (state.resources && !groups.empty() && !assign_resources(state.free_resources, groups) &&
      assign_resources(*state.resources, groups))
    return true;
  return std::ranges::any_of(task.test->resource_locks, [&](const auto& lock) { return state.locks.contains(lock); });
}

// Nothing new starts in a pool while a request is held there, except what a server there is waiting to serve.
bool is_behind_held_request(const State& state, TestId test, const Demand& demand) {
  for (const auto& [id, lease] : state.leases) {
    for (const auto& [pool, request] : lease.requests) {
      if (demand.may_use(pool) && !helps_to_end_server(state, test, pool)) return true;
    }
  }
  return is_client_of_held_server(state, test);
}

Lease& start(State& state, TestId id, const Demand& demand, const std::vector<Bytes>& reserved) {
  Task& task = state.tasks[id];
  const AttemptId attempt = state.next_attempt++;
  state.queue.erase({task.rank, id});
  state.slots_in_use += demand.slots;
  ++state.running;
  state.locks.insert(task.test->resource_locks.begin(), task.test->resource_locks.end());
  task.age = task.age.value_or(attempt);
  task.born = task.born.value_or(state.peer_leases.empty() ? state.now : task.waiting_since.value_or(state.now));
  task.window_end.reset();
  task.waiting_since.reset();
  if (state.queue_claim && state.queue_claim->test == id) state.queue_claim.reset();

  Start action{.attempt = attempt,
               .test = id,
               .reserved = reserved,
               .alone = task.alone,
               .gpus = demand.gpus,
               .sees_all = demand.sees_all,
               .gets_all = demand.gets_all,
               .is_new = demand.is_new,
               .offered = demand.offered,
               .unmet = demand.unmet,
               .with_barriers = task.diagnostics && task.diagnostics->stage == DiagnosticReruns::Stage::kWithBarriers,
               .could_have_more = task.test->role == Role::kTest && !state.settings.on_each_gpu &&
                                  sees_fewer_than_it_could(state, task, demand),
               .is_whole = task.runs_whole,
               .has_gpus_alone = task.has_gpus_alone};
  if (!demand.gpus.empty() && !state.devices[demand.gpus.front()].property(kCudaProbeProperty).empty()) {
    const Pool& pool = state.pools[demand.gpus.front()];
    const Profile* profile = profile_for(task.profiles, state.devices);
    action.room = pool.usable - pool.unmanaged();
    action.driver_share = profile == nullptr ? 0 : profile->gpu_overhead.value_or(0);
  }
  std::ranges::copy_if(task.test->setups, std::back_inserter(action.failed_setups),
                       [&](TestId setup) { return state.tasks[setup].failed; });
  action.companions = take_companions(state, id);
  if (state.resources) {
    action.resources = assign_resources(state.free_resources, task.test->resource_groups);
    action.lacks_resources = !action.resources;
  }
  const std::vector<ResourceGroup> resources = action.resources.value_or(std::vector<ResourceGroup>());
  move_resources(state.free_resources, resources, -1);
  state.actions.emplace_back(action);
  return state.leases[attempt] = {.test = id,
                                  .demand = demand,
                                  .start = state.now,
                                  .reserved = reserved,
                                  .resources = resources,
                                  .companions = action.companions,
                                  .host_is_guess = demand.is_guess && task.evictions == 0 && !task.test->host_memory &&
                                                   task.test->role != Role::kCompile,
                                  .is_unseen = demand.is_unmeasured,
                                  .is_whole = action.is_whole};
}

// With nothing running, no wait inside the run can make room. The test gets what there is, and must ask for the rest.
bool start_without_room(State& state, TestId id) {
  const Demand demand = demand_of(state, state.tasks[id], state.unclaimed());
  if (is_on_paused_device(state, demand) || waits_for_peers(state, state.tasks[id], demand)) return false;
  std::vector<Bytes> reserved;
  for (PoolId pool = 0; pool < state.pools.size(); ++pool) {
    const Bytes room = std::max<Bytes>(state.room(pool), 0);
    reserved.push_back(std::min(demand.bytes[pool], room));
    const Task& task = state.tasks[id];
    const bool is_guess = pool == kHost ? demand.is_guess && task.host_at_least == 0
                                        : demand.is_new && task.gpu_at_least == 0 && !task.test->gpu_memory;
    if (demand.bytes[pool] <= room || is_guess) continue;
    if (end_spent_background(state, pool)) return true;
    if (state.await_unmanaged(pool, state.claimed(pool) + demand.bytes[pool])) return false;
  }
  start(state, id, demand, reserved).last_resort = true;
  return true;
}

void start_those_that_fit(State& state) {
  FreeCapacity free = state.unclaimed();
  std::optional<BackfillWindow> window;
  for (auto next = state.queue.begin();
       next != state.queue.end() && free.slots > 0 && state.running < state.most_running;) {
    const auto entry = *next++;
    const TestId id = entry.second;
    Task& task = state.tasks[id];
    if (task.test->role == Role::kStep) {
      const Demand nothing{.bytes = std::vector<Bytes>(state.pools.size()), .sees_all = true, .is_new = true};
      start(state, id, nothing, nothing.bytes);
      continue;
    }
    if (lacks_lock_or_resources(state, task) || waits_for_batches(state, id)) continue;
    const Demand demand = demand_of(state, task, free);
    const bool may_start = !is_behind_held_request(state, id, demand) && !is_on_paused_device(state, demand) &&
                           !(demand.is_unmeasured && is_ramp_full(state, demand.gpus.front())) &&
                           !(task.alone && (state.is_stopping_any() || has_unrelated_server(state, id)));
    if (may_start && free.covers(demand) && is_fair_to_start(state, task, demand) &&
        (!window || window->lets_pass(state.now, demand))) {
      start(state, id, demand, demand.bytes);
      free.take(demand);
      next = state.queue.upper_bound(entry);  // its companions have left the queue too
    } else if (may_start) {
      claim_place_in_queue(state, id, demand, free);
      if (!window && !free.covers(demand)) window = window_for(state, task);
    }
    if (state.settings.jobs == 1) return;  // a serial suite may rely on its order
  }
}

}  // namespace

void admit(State& state) {
  state.queue_claim.reset();
  if (state.slots_in_use >= state.settings.jobs || state.running >= state.most_running) return;
  start_those_that_fit(state);
  const auto is_busy = [](const auto& entry) { return entry.second.stop || !entry.second.requests.empty(); };
  if (state.slots_in_use > 0 || std::ranges::any_of(state.leases, is_busy)) return;
  for (const auto& [rank, id] : state.queue) {
    if (start_without_room(state, id) || state.settings.jobs == 1) return;
  }
}

}  // namespace testberth::schedule
