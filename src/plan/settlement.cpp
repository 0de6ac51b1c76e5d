#include "plan/settlement.h"

#include <algorithm>

#include "plan/incidents.h"
#include "plan/need.h"
#include "plan/newcomers.h"
#include "plan/placement.h"
#include "plan/resource_groups.h"
#include "plan/trials.h"

namespace testberth::plan {
namespace {

constexpr int kEvictionsBeforeAlone = 2;

// A skip needs no message: tests count the GPUs and skip without a word, and a rerun cannot make a skip hide a bug.
bool lacked_gpus(const State& state, const Lease& lease, const Ended& ended) {
  return sees_fewer_than_it_could(state, state.jobs[lease.test], lease.need) &&
         (ended.evidence.cause == Cause::kNoDevice || ended.verdict.status == Status::kSkipped);
}

// It ran out of what the run chose for it: a size that it was told to keep to, or one card where another is larger.
bool lacked_room(const State& state, const Lease& lease, const Ended& ended) {
  const Job& job = state.jobs[lease.test];
  if (ended.evidence.cause != Cause::kDeviceOom || lease.need.gpus.empty() || job.wants_room) return false;
  return (lease.need.offered > 0 && !job.test->gpu_memory) || has_roomier_gpu(state, lease, lease.need.gpus.front(), 0);
}

// A rerun must never hide a bug, so each one needs evidence of the attempt's own that the run may be to blame.
Fate fate_of(const State& state, const Lease& lease, const Ended& ended, bool lost_device) {
  const Job& job = state.jobs[lease.test];
  if (ended.stopped) return lease.stop == StopReason::kEvicted ? Fate::kEvicted : Fate::kStands;
  if (!lease.launched || (!ended.verdict.went_wrong() && ended.evidence.cause != Cause::kNoDevice))
    return Fate::kStands;

  // A command's input is spent and its output is out. Compilers have neighbours that are in no ledger.
  if (job.test->role != Role::kTest) {
    const bool may_be_crowded = job.test->role == Role::kCompile && job.test->restartable && !job.was_void;
    return may_be_crowded && ended.evidence.cause == Cause::kHostOom ? Fate::kCrowdedOut : Fate::kStands;
  }
  // Other runs cannot be kept away for certain, so they excuse a test only once.
  const bool had_neighbours = lease.had_neighbours || (!lease.strangers.empty() && !job.was_void);
  if (!state.settings.on_each_gpu && lacked_gpus(state, lease, ended)) return Fate::kLackedGpus;
  if (had_neighbours && ended.evidence.may_be_a_neighbours_doing()) return Fate::kCrowdedOut;
  if (lacked_room(state, lease, ended)) return Fate::kLackedRoom;
  if (!had_neighbours) return Fate::kStands;
  if (lost_device) return Fate::kLostDevice;
  if (lease.was_held) return Fate::kFailedAfterHold;
  const bool was_slowed = lease.shared_gpu || ended.measurement.was_starved();
  return ended.verdict.cause == Cause::kTimeout && was_slowed ? Fate::kTimedOutSharing : Fate::kStands;
}

bool is_to_be_repeated(const Job& job, const Verdict& verdict) {
  const Repeat repeat = job.test->repeat.value_or(Repeat());
  if (job.repeats + 1 >= repeat.times || (job.trials && job.trials->stage != Trials::Stage::kEachGpu)) return false;
  if (repeat.mode == RepeatMode::kUntilFail) return verdict.status == Status::kPassed;
  return repeat.mode == RepeatMode::kUntilPass ? verdict.status == Status::kFailed : verdict.cause == Cause::kTimeout;
}

// A test that did its work on no GPU by itself may want them all.
Fate fate_among_trials(State& state, const Lease& lease, const Ended& ended) {
  if (plan_trial(state, lease, ended)) return Fate::kTried;
  Job& job = state.jobs[lease.test];
  if (!state.settings.on_each_gpu || !lease.launched || ended.stopped || (job.trials && job.trials->did_its_work) ||
      !lacked_gpus(state, lease, ended))
    return Fate::kStands;
  job.trials.reset();
  job.own_gpus.clear();
  return Fate::kLackedGpus;
}

// True if a test failed.
bool decide(State& state, const Lease& lease, const Ended& ended) {
  bool any_failed = false;
  for (const CaseResult& result :
       ended.cases.empty() ? std::vector<CaseResult>{{lease.test, ended.verdict}} : ended.cases) {
    const std::optional<Trials>& trials = state.jobs[result.test].trials;
    const bool failed = fails_the_run(result.verdict.status) || (trials && trials->first_failure);
    state.finish(result.test, failed);
    any_failed |= failed;
  }
  return any_failed;
}

void queue_again(State& state, const Lease& lease, Fate fate, Cause cause) {
  const TestId id = lease.test;
  Job& job = state.jobs[id];
  if (fate == Fate::kRepeated) ++job.repeats;
  job.gets_all |= fate == Fate::kLackedGpus;
  job.wants_room |= cause == Cause::kDeviceOom && (fate == Fate::kLackedRoom || fate == Fate::kCrowdedOut);
  if (fate == Fate::kEvicted) {
    job.alone = ++job.evictions >= kEvictionsBeforeAlone;
  } else if (fate != Fate::kLackedGpus && fate != Fate::kLackedRoom) {
    job.was_void = job.alone = fate != Fate::kRepeated && fate != Fate::kTried;
    job.wants_machine =
        job.alone && cause != Cause::kDeviceOom && (!lease.strangers.empty() || job.test->role == Role::kCompile);
    if (job.wants_machine) job.host_at_least = state.pools[kHost].space();
  }
  // Running alone empties the machine first. That costs nothing at the end, unless others wait for the test.
  const auto count = static_cast<std::ptrdiff_t>(state.jobs.size());
  const auto age = static_cast<std::ptrdiff_t>(job.age.value_or(0));
  constexpr std::ptrdiff_t kFront = std::numeric_limits<std::ptrdiff_t>::min();
  job.rank = age + (job.alone && job.dependants.empty() ? count : kFront);
  state.enqueue(id);
}

void keep_for_leftovers(State& state, AttemptId attempt, bool has_processes) {
  Lease& lease = state.leases.at(attempt);
  lease.leftovers = true;
  lease.need.slots = 0;
  lease.host_is_guess = lease.is_unseen = false;
  if (!has_processes)
    lease.stop = lease.stop.value_or(StopReason::kLeftoversUnneeded);  // its memory is on its way back
  // A server may take its memory only later, and its history says how much.
  if (has_processes && !lease.need.is_guess && !state.jobs[lease.test].dependants.empty()) return;
  for (PoolId pool = 0; pool < state.pools.size(); ++pool) state.shrink(attempt, pool, in_pool(lease.used, pool));
}

}  // namespace

void settle(State& state, const Ended& ended) {
  const Lease& lease = state.leases.at(ended.attempt);
  Job& job = state.jobs[lease.test];
  state.slots_in_use -= lease.need.slots;
  --state.running;
  move_resources(state.free_resources, lease.resources, 1);
  for (const std::string& lock : job.test->resource_locks) state.locks.erase(lock);
  if (lease.need.is_guess && ended.measurement.host) improve_guess(state, *ended.measurement.host);

  note_newcomers_end(state, lease, ended);

  state.last_end = state.now;
  Fate fate = fate_of(state, lease, ended, note_lost_device(state, lease, ended));
  if (fate == Fate::kStands && state.interrupts == 0 && is_to_be_repeated(job, ended.verdict)) fate = Fate::kRepeated;
  if (fate == Fate::kStands) fate = fate_among_trials(state, lease, ended);
  state.actions.emplace_back(
      Settle{ended.attempt, fate, {lease.strangers.begin(), lease.strangers.end()}, decisive_trial(job, fate)});
  const bool failed = fate == Fate::kStands && decide(state, lease, ended);
  if (fate != Fate::kStands) {
    queue_again(state, lease, fate, ended.evidence.cause);
  } else if (!job.done) {
    state.enqueue(lease.test);
  }
  const bool had_companions = !lease.companions.empty();
  for (const TestId companion : lease.companions) {
    if (!state.jobs[companion].done) state.enqueue(companion);
  }

  if (ended.keeps_lease()) {
    keep_for_leftovers(state, ended.attempt, !ended.left_running.empty());
  } else {
    state.leases.erase(ended.attempt);
  }
  if (state.halted ? fate != Fate::kStands || !job.done || had_companions : failed && state.settings.stop_on_failure)
    halt(state);
}

bool is_cleanup_to_run(const State& state, TestId id) {
  const Test& test = *state.jobs[id].test;
  return state.interrupts < 2 && !test.fixtures_cleanup.empty() &&
         std::ranges::any_of(test.after, [&](TestId earlier) { return state.jobs[earlier].age.has_value(); });
}

void halt(State& state) {
  state.halted = true;
  std::set<TestId> running;
  for (const auto& [id, lease] : state.leases) {
    if (lease.leftovers) continue;
    running.insert(lease.test);
    running.insert(lease.companions.begin(), lease.companions.end());
  }
  for (TestId id = 0; id < state.jobs.size(); ++id) {
    // After a failure, a test that has begun still gets its repeats and its rerun.
    const Job& job = state.jobs[id];
    const bool goes_on = running.contains(id) || (state.interrupts == 0 && job.age) || is_cleanup_to_run(state, id);
    if (!job.done && !goes_on) state.finish(id, true);
  }
}

}  // namespace testberth::plan
