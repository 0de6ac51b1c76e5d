#include "plan/state.h"

namespace testberth::plan {

bool Room::covers(const Need& need) const {
  for (PoolId pool = 0; pool < bytes.size(); ++pool) {
    if ((need.bytes[pool] > 0 && need.bytes[pool] > bytes[pool]) ||
        (need.seats[pool] > 0 && need.seats[pool] > seats[pool]))
      return false;
  }
  return need.slots <= slots;
}

void Room::take(const Need& need) {
  for (PoolId pool = 0; pool < bytes.size(); ++pool) {
    bytes[pool] -= need.bytes[pool];
    seats[pool] -= need.seats[pool];
    guests[pool] += need.may_use(pool) ? 1 : 0;
  }
  slots -= need.slots;
}

void Room::take_back(const Lease& lease) {
  for (PoolId pool = 0; pool < bytes.size(); ++pool) {
    bytes[pool] += lease.claim(pool);
    seats[pool] += lease.seats_on(pool);
  }
  slots += lease.need.slots;
}

Room State::unclaimed() const {
  Room free{.slots = settings.jobs - slots_in_use};
  for (const Pool& pool : pools) {
    free.bytes.push_back(pool.available());
    free.seats.push_back(pool.seats - pool.peers.seats);
    free.is_closed.push_back(pool.pause.has_value());
  }
  free.guests.resize(pools.size());
  for (const auto& [id, lease] : leases) {
    for (PoolId pool = 0; pool < pools.size(); ++pool) {
      free.bytes[pool] -= lease.claim(pool);
      free.seats[pool] -= lease.seats_on(pool);
      free.guests[pool] += lease.need.may_use(pool) ? 1 : 0;
      if (lease.requests.contains(pool)) free.is_closed[pool] = true;
    }
  }
  return free;
}

}  // namespace testberth::plan
