#include "plan/settlement.h"

#include "plan/need.h"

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

void finish(State& state, Job& job, const Verdict& verdict) {
  job.done = true;
  job.failed = fails_the_run(verdict.status);
  --state.unfinished;
  for (const TestId dependant : job.dependants) {
    if (--state.jobs[dependant].waits_for == 0) state.enqueue(dependant);
  }
}

void queue_again(State& state, TestId id, Fate fate) {
  Job& job = state.jobs[id];
  job.alone = fate != Fate::kEvicted || ++job.evictions >= kEvictionsBeforeAlone;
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
  for (const std::string& lock : job.test->resource_locks) state.locks.erase(lock);
  if (lease.need.is_guess && ended.measurement.host) improve_guess(state, *ended.measurement.host);

  const Fate fate = fate_of(lease, ended);
  state.actions.emplace_back(Settle{ended.attempt, fate});
  if (fate == Fate::kStands) {
    finish(state, job, ended.verdict);
  } else {
    queue_again(state, lease.test, fate);
  }

  if (ended.left_running.empty()) {
    state.leases.erase(ended.attempt);
  } else {
    keep_for_leftovers(state, ended.attempt);
  }
}

}  // namespace testberth::plan
