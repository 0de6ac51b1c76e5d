#include "schedule/state.h"

#include <algorithm>

namespace testberth::schedule {

Bytes State::claimed(PoolId pool) const {
  Bytes total = 0;
  for (const auto& [id, lease] : leases) total += lease.claim(pool);
  return total;
}

bool State::is_stopping_any() const {
  return std::ranges::any_of(leases, [](const auto& entry) { return entry.second.stop.has_value(); });
}

bool State::await_unmanaged(PoolId id, Bytes total) {
  Pool& pool = pools[id];
  const Bytes unmanaged = pool.unmanaged();
  const Bytes idle_under_our_limit = pool.peers.under_our_limit - pool.peers.live_under_our_limit;
  const bool is_kept_out =
      total > pool.usable - unmanaged || (idle_under_our_limit > 0 && total > pool.limit - idle_under_our_limit);
  if (total > pool.usable - pool.peers.ancestors || !is_kept_out) return false;

  // Drivers keep up to a tenth of a device out of their budget. That looks like an outsider, and never leaves.
  const bool has_idle_peers = pool.peers.reserved > pool.peers.live + pool.peers.ancestors;
  if (!has_idle_peers && unmanaged - pool.peers.ancestors <= pool.usable / 10) return false;
  if (!pool.wait) pool.wait = {now, unmanaged};
  return now < pool.wait->since + settings.hold_limit;
}

void State::finish(TestId test, bool failed) {
  Task& task = tasks[test];
  task.done = true;
  task.failed = failed;
  --unfinished;
  queue.erase({task.rank, test});
  for (const TestId dependant : task.dependants) {
    if (--tasks[dependant].waits_for == 0 && !tasks[dependant].done) enqueue(dependant);
  }
}

void State::stop(AttemptId attempt, StopReason reason) {
  Lease& lease = leases.at(attempt);
  if (lease.stop) return;
  lease.stop = reason;
  actions.emplace_back(Stop{attempt, reason});
}

void State::shrink(AttemptId attempt, PoolId pool, Bytes reserved) {
  Lease& lease = leases.at(attempt);
  if (reserved >= in_pool(lease.reserved, pool)) return;
  lease.reserved[pool] = reserved;
  actions.emplace_back(Shrink{attempt, pool, reserved});
}

}  // namespace testberth::schedule
