#include "plan/admission.h"

#include <algorithm>
#include <tuple>

#include "plan/batches.h"
#include "plan/incidents.h"
#include "plan/leftovers.h"
#include "plan/need.h"
#include "plan/newcomers.h"
#include "plan/placement.h"
#include "plan/resource_groups.h"
#include "plan/turns.h"

namespace testberth::plan {
namespace {

// What is kept for the first test in line: it starts by `time`, and leaves `spare` to others.
struct Promise {
  Seconds time = 0;
  std::optional<Room> spare;

  bool lets_pass(Seconds now, const Need& need) {
    if (need.seconds != kNever && now + need.seconds <= time) return true;
    if (!spare || !spare->covers(need)) return false;
    spare->take(need);
    return true;
  }
};

// None if the end of every running test would not make room. Expected times are trusted only until they have let
// the job down once. After that it waits for the tests that have run longest, which no newcomer can put off.
std::optional<Promise> promise_for(State& state, Job& job) {
  constexpr Seconds kTolerance = 0.25;
  const bool trusts_times = !job.promised || state.now <= *job.promised + kTolerance;
  std::vector<std::tuple<Seconds, AttemptId, const Lease*>> ends;
  for (const auto& [id, lease] : state.leases) {
    if (lease.leftovers && !lease.stop) continue;
    const Seconds end = lease.stop ? state.now : std::max(state.now, lease.start + lease.need.seconds);
    ends.emplace_back(trusts_times ? end : kNever, id, &lease);
  }
  std::ranges::sort(ends);
  Room then = state.unclaimed();
  for (const auto& [end, id, lease] : ends) {
    then.take_back(*lease);
    const Need need = need_of(state, job, then);
    if (!then.covers(need)) continue;
    then.take(need);
    if (!job.promised) job.promised = end == kNever ? state.now : end;
    // In a searched order, what the first in line leaves is meant for the second.
    const bool keeps_order = state.order_was_searched && trusts_times && end != kNever;
    return Promise{std::min(end, *job.promised), keeps_order ? std::nullopt : std::optional(then)};
  }
  return std::nullopt;
}

// A test whose groups can never fit does not wait: it is started to be failed.
bool lacks_lock_or_resources(const State& state, const Job& job) {
  const auto& groups = job.test->resource_groups;
  if (state.resources && !groups.empty() && !assign_resources(state.free_resources, groups) &&
      assign_resources(*state.resources, groups))
    return true;
  return std::ranges::any_of(job.test->resource_locks, [&](const auto& lock) { return state.locks.contains(lock); });
}

// Nothing new starts in a pool while a request is held there, except what a server there is waiting to serve.
bool is_behind_held_request(const State& state, TestId test, const Need& need) {
  for (const auto& [id, lease] : state.leases) {
    for (const auto& [pool, request] : lease.requests) {
      if (need.may_use(pool) && !helps_to_end_server(state, test, pool)) return true;
    }
  }
  return is_client_of_held_server(state, test);
}

Lease& start(State& state, TestId id, const Need& need, const std::vector<Bytes>& reserved) {
  Job& job = state.jobs[id];
  const AttemptId attempt = state.next_attempt++;
  state.queue.erase({job.rank, id});
  state.slots_in_use += need.slots;
  ++state.running;
  state.locks.insert(job.test->resource_locks.begin(), job.test->resource_locks.end());
  job.age = job.age.value_or(attempt);
  job.born = job.born.value_or(state.foreign.empty() ? state.now : job.waiting_since.value_or(state.now));
  job.promised.reset();
  job.waiting_since.reset();
  if (state.ticket && state.ticket->test == id) state.ticket.reset();

  Start action{.attempt = attempt,
               .test = id,
               .reserved = reserved,
               .alone = job.alone,
               .gpus = need.gpus,
               .sees_all = need.sees_all,
               .gets_all = need.gets_all,
               .is_new = need.is_new,
               .offered = need.offered,
               .unmet = need.unmet,
               .with_barriers = job.trials && job.trials->stage == Trials::Stage::kWithBarriers,
               .could_have_more = job.test->role == Role::kTest && !state.settings.on_each_gpu &&
                                  sees_fewer_than_it_could(state, job, need),
               .is_whole = job.runs_whole,
               .has_gpus_alone = job.has_gpus_alone};
  if (!need.gpus.empty() && !state.devices[need.gpus.front()].property(kCudaProbeProperty).empty()) {
    const Pool& pool = state.pools[need.gpus.front()];
    const Profile* profile = profile_for(job.profiles, state.devices);
    action.room = pool.usable - pool.outsiders();
    action.driver_share = profile == nullptr ? 0 : profile->gpu_overhead.value_or(0);
  }
  std::ranges::copy_if(job.test->setups, std::back_inserter(action.failed_setups),
                       [&](TestId setup) { return state.jobs[setup].failed; });
  action.companions = take_companions(state, id);
  if (state.resources) {
    action.resources = assign_resources(state.free_resources, job.test->resource_groups);
    action.lacks_resources = !action.resources;
  }
  const std::vector<ResourceGroup> resources = action.resources.value_or(std::vector<ResourceGroup>());
  move_resources(state.free_resources, resources, -1);
  state.actions.emplace_back(action);
  return state.leases[attempt] = {.test = id,
                                  .need = need,
                                  .start = state.now,
                                  .reserved = reserved,
                                  .resources = resources,
                                  .companions = action.companions,
                                  .host_is_guess = need.is_guess && job.evictions == 0 && !job.test->host_memory &&
                                                   job.test->role != Role::kCompile,
                                  .is_unseen = need.is_newcomer,
                                  .is_whole = action.is_whole};
}

// With nothing running, no wait inside the run can make room. The test gets what there is, and must ask for the rest.
bool start_without_room(State& state, TestId id) {
  const Need need = need_of(state, state.jobs[id], state.unclaimed());
  if (is_on_paused_device(state, need) || waits_for_peers(state, state.jobs[id], need)) return false;
  std::vector<Bytes> reserved;
  for (PoolId pool = 0; pool < state.pools.size(); ++pool) {
    const Bytes room = std::max<Bytes>(state.room(pool), 0);
    reserved.push_back(std::min(need.bytes[pool], room));
    const Job& job = state.jobs[id];
    const bool is_guess = pool == kHost ? need.is_guess && job.host_at_least == 0
                                        : need.is_new && job.gpu_at_least == 0 && !job.test->gpu_memory;
    if (need.bytes[pool] <= room || is_guess) continue;
    if (end_spent_leftovers(state, pool)) return true;
    if (state.waits_for_outside(pool, state.claimed(pool) + need.bytes[pool])) return false;
  }
  start(state, id, need, reserved).last_resort = true;
  return true;
}

void start_those_that_fit(State& state) {
  Room free = state.unclaimed();
  std::optional<Promise> promise;
  for (auto next = state.queue.begin();
       next != state.queue.end() && free.slots > 0 && state.running < state.most_running;) {
    const auto entry = *next++;
    const TestId id = entry.second;
    Job& job = state.jobs[id];
    if (job.test->role == Role::kStep) {
      const Need nothing{.bytes = std::vector<Bytes>(state.pools.size()), .sees_all = true, .is_new = true};
      start(state, id, nothing, nothing.bytes);
      continue;
    }
    if (lacks_lock_or_resources(state, job) || waits_for_batches(state, id)) continue;
    const Need need = need_of(state, job, free);
    const bool may_start = !is_behind_held_request(state, id, need) && !is_on_paused_device(state, need) &&
                           !(need.is_newcomer && has_enough_newcomers(state, need.gpus.front())) &&
                           !(job.alone && (state.is_stopping_any() || has_foreign_server(state, id)));
    if (may_start && free.covers(need) && is_its_turn(state, job, need) &&
        (!promise || promise->lets_pass(state.now, need))) {
      start(state, id, need, need.bytes);
      free.take(need);
      next = state.queue.upper_bound(entry);  // its companions have left the queue too
    } else if (may_start) {
      get_in_line(state, id, need, free);
      if (!promise && !free.covers(need)) promise = promise_for(state, job);
    }
    if (state.settings.jobs == 1) return;  // a serial suite may rely on its order
  }
}

}  // namespace

void admit(State& state) {
  state.ticket.reset();
  if (state.slots_in_use >= state.settings.jobs || state.running >= state.most_running) return;
  start_those_that_fit(state);
  const auto is_busy = [](const auto& entry) { return entry.second.stop || !entry.second.requests.empty(); };
  if (state.slots_in_use > 0 || std::ranges::any_of(state.leases, is_busy)) return;
  for (const auto& [rank, id] : state.queue) {
    if (start_without_room(state, id) || state.settings.jobs == 1) return;
  }
}

}  // namespace testberth::plan
