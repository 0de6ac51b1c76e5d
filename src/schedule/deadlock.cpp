#include "schedule/deadlock.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "schedule/background.h"
#include "schedule/publishing.h"

namespace testberth::schedule {
namespace {

bool is_free_to_finish(const State& state, const std::vector<Holder>& outlook, const Holder& holder) {
  if (holder.attempt && (holder.is_server || is_client_of_held_server(state, state.lease(*holder.attempt).test())))
    return false;
  for (PoolId pool = 0; holder.is_held() && pool < state.capacity.pool_count(); ++pool) {
    if (holder.in(pool).wanted > 0 && shortfall_in_the_end(state, outlook, holder, pool).is_any()) return false;
  }
  return state.peers.leases().empty() || std::ranges::none_of(outlook, [&](const Holder& child) {
           return child.parent == holder.id && !child.is_server && !child.can_finish;
         });
}

}  // namespace

std::vector<Holder> holders_by_right_to_stay(const State& state) {
  std::vector<Holder> holders;
  holders.reserve(state.capacity.leases().size() + state.peers.leases().size());
  for (const auto& [id, lease] : state.capacity.leases()) holders.push_back({published_form_of(state, id), id});
  for (const PeerLease& other : state.peers.leases()) {
    if (other.is_live && !other.is_queue_claim) holders.push_back({other, std::nullopt, other.shares_limit});
  }
  // In the ledger, times have whole milliseconds.
  std::ranges::sort(holders, {}, [](const Holder& one) {
    return std::tuple(one.is_evictable, !one.has_lock_or_fixture, std::round(one.born * 1000), one.serial,
                      std::string_view(one.id));
  });
  return holders;
}

std::vector<Holder> who_can_finish(const State& state) {
  std::vector<Holder> outlook = holders_by_right_to_stay(state);
  for (bool grew = true; grew;) {
    grew = false;
    for (Holder& holder : outlook) {
      if (!holder.can_finish && (holder.is_stopping || is_free_to_finish(state, outlook, holder)))
        grew = holder.can_finish = true;
    }
  }
  return outlook;
}

Shortfall shortfall_now(const State& state, const Holder& holder, PoolId pool) {
  const Pool& described = state.pool(pool);
  const Bytes taken = state.capacity.claimed(pool) + holder.in(pool).wanted - holder.in(pool).reserved;
  return {taken + described.outside() - described.usable,
          holder.shares_limit ? taken + described.peers.under_our_limit - described.limit : 0};
}

Shortfall shortfall_in_the_end(const State& state, const std::vector<Holder>& outlook, const Holder& holder,
                               PoolId pool) {
  Shortfall shortfall = shortfall_now(state, holder, pool);
  shortfall.of_pool -= state.pool(pool).peers.passing;
  for (const Holder& other : outlook) {
    if (other.can_finish) shortfall = shortfall.without(other, other.in(pool).reserved);
  }
  return shortfall;
}

}  // namespace testberth::schedule
