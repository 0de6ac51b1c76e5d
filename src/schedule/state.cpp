#include "schedule/state.h"

namespace testberth::schedule {

void State::stop(AttemptId attempt, StopReason reason) {
  Lease& lease = capacity.lease(attempt);
  if (lease.stop) return;
  lease.stop = reason;
  actions.emplace_back(Stop{attempt, reason});
}

void State::shrink(AttemptId attempt, PoolId pool, Bytes reserved) {
  Lease& lease = capacity.lease(attempt);
  if (reserved >= in_pool(lease.reserved, pool)) return;
  lease.reserved[pool] = reserved;
  actions.emplace_back(Shrink{attempt, pool, reserved});
}

}  // namespace testberth::schedule
