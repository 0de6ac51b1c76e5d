#include "schedule/retry.h"

#include <algorithm>

#include "schedule/batches.h"
#include "schedule/demand.h"
#include "schedule/diagnostic_reruns.h"
#include "schedule/disturbance.h"
#include "schedule/eviction.h"
#include "schedule/exposure.h"
#include "schedule/lost_device.h"
#include "schedule/resource_groups.h"
#include "schedule/unmeasured_ramp.h"

namespace testberth::schedule {
namespace {

// A whole test is ruled on like a batch of one.
Ruling ruling_on(const State& state, const Lease& lease, const Ended& ended, const CaseResult& result) {
  if (!ended.probe_trouble.empty()) return {Fate::kProbeInTheWay, {ended.probe_trouble}};
  const Role role = state.test_of(lease).role;
  const bool was_cut = ended.stopped && (ended.cases.empty() || result.verdict.cause == Cause::kInterrupted);
  const bool was_evicted = was_cut && lease.stop == StopReason::kEvicted;
  const bool is_plain_pass = !result.verdict.went_wrong() && result.evidence.cause == Cause::kNone;
  // A command's input is spent and its output is out.
  const bool may_run_again = role == Role::kTest || role == Role::kCompile;
  if (!was_evicted && (was_cut || !lease.launched || is_plain_pass || !may_run_again)) return {};
  Circumstances then = circumstances_of(state, lease, ended, result.test);
  then.was_evicted = was_evicted;
  // With --each-gpu it gets them all only once each has been tried. A case with no result has not skipped.
  if (state.settings.on_each_gpu || result.is_by_exit_code) then.hidden_gpus = 0;
  Ruling ruling = rule_on(result.verdict, result.evidence, then);
  if (ruling.fate == Fate::kStands && !ruling.grounds.was_denied_a_rerun())
    note_disturbance(state, lease, ended.measurement, result, ruling.grounds);
  return ruling;
}

bool is_to_be_repeated(const Task& task, const Verdict& verdict) {
  const Repeat repeat = task.test->repeat.value_or(Repeat());
  if (task.repeats + 1 >= repeat.times ||
      (task.diagnostics && task.diagnostics->stage != DiagnosticReruns::Stage::kEachGpu))
    return false;
  if (repeat.mode == RepeatMode::kUntilFail) return verdict.status == Status::kPassed;
  return repeat.mode == RepeatMode::kUntilPass ? verdict.status == Status::kFailed : verdict.cause == Cause::kTimeout;
}

// Repeats and trials come after a verdict that stands. A test that did its work on no GPU by itself may want them all.
Ruling with_further_runs(State& state, const Lease& lease, const Ended& ended, Ruling ruling) {
  Task& task = state.tasks[lease.test];
  if (ruling.fate != Fate::kStands) return ruling;
  if (state.interrupts == 0 && is_to_be_repeated(task, ended.verdict)) return {Fate::kRepeated, ruling.grounds};
  if (plan_diagnostic_rerun(state, lease, ended)) return {Fate::kTried, ruling.grounds};
  if (!state.settings.on_each_gpu || !lease.launched || ended.stopped ||
      (task.diagnostics && task.diagnostics->did_its_work))
    return ruling;
  Ruling with_all = rule_on(ended.verdict, ended.evidence, circumstances_of(state, lease, ended, lease.test));
  if (with_all.fate != Fate::kLackedGpus) return ruling;
  task.diagnostics.reset();
  task.pinned_gpus.clear();
  return with_all;
}

// Whether keeping others off its GPU is sure to give it that GPU's memory.
bool can_have_room_on_gpu(const State& state, const Lease& lease, const Evidence& evidence) {
  // One that was seen on none of several may have picked another than it was given.
  const bool was_there = state.usual_gpus.size() == 1 || !lease.demand.is_new ||
                         !state.tasks[lease.test].pinned_gpus.empty() || lease.first_peak > 0 || evidence.is_observed;
  return evidence.cause == Cause::kDeviceOom && was_there && !lease.demand.gpus.empty() && !lease.demand.sees_all &&
         std::ranges::all_of(lease.demand.gpus, [&](DeviceId gpu) {
           return !state.devices[gpu].shares_host_memory &&
                  (evidence.is_observed || state.pools[gpu].seen.accounting != AccountingLevel::kNone);
         });
}

void queue_again(State& state, const Lease& lease, TestId id, Fate fate, const Evidence& evidence) {
  Task& task = state.tasks[id];
  const Cause cause = evidence.cause;
  const bool lacked_only_gpu = fate == Fate::kCrowdedOut && can_have_room_on_gpu(state, lease, evidence);
  if (lacked_only_gpu && gets_room_like_others(state, lease, task, evidence)) return state.enqueue(id);
  if (fate == Fate::kRepeated) ++task.repeats;
  task.gets_all |= fate == Fate::kLackedGpus;
  task.wants_room |= fate == Fate::kLackedRoom || (cause == Cause::kDeviceOom && fate == Fate::kCrowdedOut);
  if (fate == Fate::kEvicted) {
    task.alone = ++task.evictions >= kEvictionsBeforeAlone || task.was_void;
  } else if (fate != Fate::kLackedGpus && fate != Fate::kLackedRoom && fate != Fate::kProbeInTheWay) {
    task.was_void = is_void(fate);
    task.has_gpus_alone = lacked_only_gpu;
    task.alone = task.was_void && !lacked_only_gpu;
    task.wants_machine = task.alone && cause != Cause::kDeviceOom &&
                         (!lease.peer_neighbours.empty() || task.test->role == Role::kCompile);
    if (task.wants_machine) task.host_at_least = state.pools[kHost].limit_after_peers();
  }

  // Running alone empties the machine or the GPU first. That costs nothing at the end, unless others wait for the test,
  // or the run is serial and may rely on its order.
  const bool can_go_last = (task.alone || task.has_gpus_alone) && task.dependants.empty() && state.settings.jobs > 1;
  const auto count = static_cast<std::ptrdiff_t>(state.tasks.size());
  const auto age = static_cast<std::ptrdiff_t>(task.age.value_or(0));
  task.rank = age + (can_go_last ? count : std::numeric_limits<std::ptrdiff_t>::min());
  state.enqueue(id);
}

// True if the test has failed for good.
bool carry_out(State& state, const Lease& lease, const CaseResult& result, Fate fate) {
  if (fate != Fate::kStands) {
    queue_again(state, lease, result.test, fate, result.evidence);
    return false;
  }
  const std::optional<DiagnosticReruns>& diagnostics = state.tasks[result.test].diagnostics;
  const bool failed = fails_the_run(result.verdict.status) || (diagnostics && diagnostics->first_failure);
  state.finish(result.test, failed);
  return failed;
}

// These two fill in `settled`, and return whether a test has failed for good.
bool settle_whole(State& state, const Lease& lease, const Ended& ended, Settle& settled) {
  const CaseResult result{.test = lease.test, .verdict = ended.verdict, .evidence = ended.evidence};
  Ruling ruling = with_further_runs(state, lease, ended, ruling_on(state, lease, ended, result));
  settled.fate = ruling.fate;
  settled.grounds = std::move(ruling.grounds);
  settled.decided_by = decisive_attempt(state.tasks[lease.test], ruling.fate);
  return carry_out(state, lease, result, ruling.fate);
}

bool settle_batch(State& state, const Lease& lease, const Ended& ended, Settle& settled) {
  if (ended.cases.empty()) {
    settled.fate = Fate::kUnsplit;
    settled.grounds = {"it passed with no result for any of its cases"};
    run_whole(state, lease.test);
  }
  bool any_failed = false;
  for (const CaseResult& result : ended.cases) {
    Ruling ruling = ruling_on(state, lease, ended, result);
    any_failed |= carry_out(state, lease, result, ruling.fate);
    if (ruling.fate != Fate::kStands || ruling.grounds != Grounds())
      settled.cases.push_back({result.test, ruling.fate, std::move(ruling.grounds)});
  }
  return any_failed;
}

void keep_for_background(State& state, AttemptId attempt, bool has_processes) {
  Lease& lease = state.leases.at(attempt);
  lease.is_background = true;
  lease.demand.slots = 0;
  lease.host_is_guess = lease.is_unseen = false;
  if (!has_processes)
    lease.stop = lease.stop.value_or(StopReason::kBackgroundUnneeded);  // its memory is on its way back
  // A server may take its memory only later, and its history says how much.
  if (has_processes && !lease.demand.is_guess && !state.tasks[lease.test].dependants.empty()) return;
  for (PoolId pool = 0; pool < state.pools.size(); ++pool) state.shrink(attempt, pool, in_pool(lease.used, pool));
}

}  // namespace

void settle(State& state, const Ended& ended) {
  const Lease& lease = state.leases.at(ended.attempt);
  Task& task = state.tasks[lease.test];
  state.slots_in_use -= lease.demand.slots;
  --state.running;
  move_resources(state.free_resources, lease.resources, 1);
  for (const std::string& lock : task.test->resource_locks) state.locks.erase(lock);
  if (lease.demand.is_guess && ended.measurement.host) improve_guess(state, *ended.measurement.host);

  note_unmeasured_end(state, lease, ended);

  state.last_end = state.now;
  note_lost_device(state, lease, ended);

  Settle settled{.attempt = ended.attempt,
                 .peer_neighbours = {lease.peer_neighbours.begin(), lease.peer_neighbours.end()}};
  const bool is_batch = task.test->split_case.number > 0 && (ended.probe_trouble.empty() || !ended.cases.empty()) &&
                        (!ended.cases.empty() || ended.verdict.status == Status::kPassed);
  const bool failed = (is_batch ? settle_batch : settle_whole)(state, lease, ended, settled);
  state.actions.emplace_back(std::move(settled));
  // The cases that did not get their turn keep their places.
  const bool had_companions = !lease.companions.empty();
  if (!task.done) state.enqueue(lease.test);
  for (const TestId companion : lease.companions) {
    if (!state.tasks[companion].done) state.enqueue(companion);
  }
  if (ended.keeps_lease()) {
    keep_for_background(state, ended.attempt, !ended.left_running.empty());
  } else {
    state.leases.erase(ended.attempt);
  }
  if (state.halted ? !task.done || had_companions : failed && state.settings.stop_on_failure) halt(state);
}

bool is_cleanup_to_run(const State& state, TestId id) {
  const Test& test = *state.tasks[id].test;
  return state.interrupts < 2 && !test.fixtures_cleanup.empty() &&
         std::ranges::any_of(test.after, [&](TestId earlier) { return state.tasks[earlier].age.has_value(); });
}

void halt(State& state) {
  state.halted = true;
  std::set<TestId> running;
  for (const auto& [id, lease] : state.leases) {
    if (lease.is_background) continue;
    running.insert(lease.test);
    running.insert(lease.companions.begin(), lease.companions.end());
  }
  for (TestId id = 0; id < state.tasks.size(); ++id) {
    // After a failure, a test that has begun still gets its repeats and its rerun.
    const Task& task = state.tasks[id];
    const bool goes_on = running.contains(id) || (state.interrupts == 0 && task.age) || is_cleanup_to_run(state, id);
    if (!task.done && !goes_on) state.finish(id, true);
  }
}

}  // namespace testberth::schedule
