#include "plan/leftovers.h"

#include <algorithm>

namespace testberth::plan {
namespace {

// A test that depends on one that depends on the server may be a client too.
bool has_unfinished_dependant(const State& state, TestId test) {
  std::set<TestId> seen;
  std::vector<TestId> pending = state.jobs[test].dependants;
  while (!pending.empty()) {
    const Job& job = state.jobs[pending.back()];
    const bool is_new = seen.insert(pending.back()).second;
    pending.pop_back();
    if (!job.done) return true;
    if (is_new) pending.insert(pending.end(), job.dependants.begin(), job.dependants.end());
  }
  return false;
}

std::optional<StopReason> reason_to_end(const State& state, const Lease& lease) {
  const Job& job = state.jobs[lease.test];
  const std::vector<TestId>& cleanups = job.test->cleanups;
  const bool cleaned_up =
      !cleanups.empty() && std::ranges::all_of(cleanups, [&](TestId cleanup) { return state.jobs[cleanup].done; });
  if (lease.has_gpu_open && job.dependants.empty()) return StopReason::kLeftoversHoldGpu;
  if (!job.done || cleaned_up || state.unfinished == 0) return StopReason::kLeftoversUnneeded;
  return std::nullopt;
}

}  // namespace

void end_unneeded_leftovers(State& state) {
  for (const auto& [id, lease] : state.leases) {
    if (!lease.leftovers) continue;
    if (const auto reason = reason_to_end(state, lease)) state.stop(id, *reason);
  }
}

bool end_spent_leftovers(State& state, PoolId pool) {
  bool ended_any = false;
  for (const auto& [id, lease] : state.leases) {
    if (!lease.leftovers || lease.stop || !lease.has_gpu_open || lease.claim(pool) == 0) continue;
    if (has_unfinished_dependant(state, lease.test)) continue;
    state.stop(id, StopReason::kLeftoversHoldGpu);
    ended_any = true;
  }
  return ended_any;
}

}  // namespace testberth::plan
