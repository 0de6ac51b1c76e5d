#include "schedule/state.h"

namespace testberth::schedule {

bool FreeCapacity::covers(const Demand& demand) const {
  for (PoolId pool = 0; pool < bytes.size(); ++pool) {
    if ((demand.bytes[pool] > 0 && demand.bytes[pool] > bytes[pool]) ||
        (demand.process_slots[pool] > 0 && demand.process_slots[pool] > process_slots[pool]))
      return false;
  }
  return demand.slots <= slots;
}

void FreeCapacity::take(const Demand& demand) {
  for (PoolId pool = 0; pool < bytes.size(); ++pool) {
    bytes[pool] -= demand.bytes[pool];
    process_slots[pool] -= demand.process_slots[pool];
    attempts[pool] += demand.may_use(pool) ? 1 : 0;
  }
  slots -= demand.slots;
}

void FreeCapacity::take_back(const Lease& lease) {
  for (PoolId pool = 0; pool < bytes.size(); ++pool) {
    bytes[pool] += lease.claim(pool);
    process_slots[pool] += lease.process_slots_on(pool);
  }
  slots += lease.demand.slots;
}

FreeCapacity State::unclaimed() const {
  FreeCapacity free{.slots = settings.jobs - slots_in_use};
  for (const Pool& pool : pools) {
    free.bytes.push_back(pool.limit_now());
    free.process_slots.push_back(pool.process_slots - pool.peers.process_slots);
    free.is_closed.push_back(pool.pause.has_value());
  }
  free.attempts.resize(pools.size());
  for (const auto& [id, lease] : leases) {
    for (PoolId pool = 0; pool < pools.size(); ++pool) {
      free.bytes[pool] -= lease.claim(pool);
      free.process_slots[pool] -= lease.process_slots_on(pool);
      free.attempts[pool] += lease.demand.may_use(pool) ? 1 : 0;
      if (lease.requests.contains(pool)) free.is_closed[pool] = true;
    }
  }
  return free;
}

}  // namespace testberth::schedule
