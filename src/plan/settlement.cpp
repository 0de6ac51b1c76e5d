#include "plan/settlement.h"

#include <algorithm>

#include "plan/need.h"
#include "plan/resource_groups.h"

namespace testberth::plan {
namespace {

constexpr int kEvictionsBeforeAlone = 2;

// A rerun must never hide a bug, so each one needs evidence of the attempt's own that a neighbour may be to blame.
Fate fate_of(const Lease& lease, const Ended& ended) {
  if (ended.stopped) return lease.stop == StopReason::kEvicted ? Fate::kEvicted : Fate::kStands;
  if (!lease.had_neighbours) return Fate::kStands;
  const Verdict& verdict = ended.verdict;
  const bool went_wrong = verdict.went_wrong();
  if (went_wrong && ended.evidence.cause != Cause::kNone && !ended.evidence.fails_alone) return Fate::kCrowdedOut;
  if (went_wrong && lease.was_held) return Fate::kFailedAfterHold;
  if (verdict.cause == Cause::kTimeout && lease.shared_gpu) return Fate::kTimedOutSharing;
  return Fate::kStands;
}

bool is_to_be_repeated(const Job& job, const Verdict& verdict) {
  const Repeat repeat = job.test->repeat.value_or(Repeat());
  if (job.repeats + 1 >= repeat.times) return false;
  if (repeat.mode == RepeatMode::kUntilFail) return verdict.status == Status::kPassed;
  return repeat.mode == RepeatMode::kUntilPass ? verdict.status == Status::kFailed : verdict.cause == Cause::kTimeout;
}

// True if a test failed.
bool decide(State& state, const Lease& lease, const Ended& ended) {
  bool any_failed = false;
  for (const CaseResult& result :
       ended.cases.empty() ? std::vector<CaseResult>{{lease.test, ended.verdict}} : ended.cases) {
    state.finish(result.test, fails_the_run(result.verdict.status));
    any_failed |= fails_the_run(result.verdict.status);
  }
  return any_failed;
}

void queue_again(State& state, TestId id, Fate fate) {
  Job& job = state.jobs[id];
  if (fate == Fate::kRepeated) ++job.repeats;
  job.alone = fate == Fate::kEvicted ? ++job.evictions >= kEvictionsBeforeAlone : fate != Fate::kRepeated;
  // Running alone empties the machine first. That costs nothing at the end, unless others wait for the test.
  const auto count = static_cast<std::ptrdiff_t>(state.jobs.size());
  const auto age = static_cast<std::ptrdiff_t>(job.age.value_or(0));
  constexpr std::ptrdiff_t kFront = std::numeric_limits<std::ptrdiff_t>::min();
  job.rank = age + (job.alone && job.dependants.empty() ? count : kFront);
  state.enqueue(id);
}

void keep_for_leftovers(State& state, AttemptId attempt) {
  Lease& lease = state.leases.at(attempt);
  lease.leftovers = true;
  lease.need.slots = 0;
  lease.host_is_guess = false;
  // A server may take its memory only later, and its history says how much.
  if (!lease.need.is_guess && !state.jobs[lease.test].dependants.empty()) return;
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

  Fate fate = fate_of(lease, ended);
  if (fate == Fate::kStands && state.interrupts == 0 && is_to_be_repeated(job, ended.verdict)) fate = Fate::kRepeated;
  state.actions.emplace_back(Settle{ended.attempt, fate});
  const bool failed = fate == Fate::kStands && decide(state, lease, ended);
  if (fate != Fate::kStands) {
    queue_again(state, lease.test, fate);
  } else if (!job.done) {
    state.enqueue(lease.test);
  }
  for (const TestId companion : lease.companions) {
    if (!state.jobs[companion].done) state.enqueue(companion);
  }

  if (ended.left_running.empty()) {
    state.leases.erase(ended.attempt);
  } else {
    keep_for_leftovers(state, ended.attempt);
  }
  if (state.halted || (failed && state.settings.stop_on_failure)) halt(state);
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
