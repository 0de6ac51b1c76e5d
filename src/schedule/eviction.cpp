#include "schedule/eviction.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "schedule/background.h"
#include "schedule/deadlock.h"
#include "schedule/growth.h"
#include "schedule/placement.h"

namespace testberth::schedule {
namespace {

using Holders = std::vector<Holder>;

void evict(State& state, AttemptId attempt, PoolId pool) {
  const Lease& lease = state.lease(attempt);
  const auto request = lease.requests.find(pool);
  const Bytes wanted = request == lease.requests.end() ? 0 : request->second.wanted;
  Task& task = state.task(lease.test());
  (pool == kHost ? task.host_at_least : task.gpu_at_least) = std::max(wanted, 2 * lease.claim(pool));
  state.stop(attempt, StopReason::kEvicted);
}

// From the back of `holders`, sparing the first and its parent, until the shortfall is freed. A holder whose memory
// turns out not to be needed for that stays.
Holders victims_among(const Holders& holders, Shortfall shortfall,
                      const std::function<Bytes(const Holder&)>& freed_by) {
  Holders chosen;
  for (size_t i = holders.size(); i-- > 1;) {
    const Holder& holder = holders[i];
    if (!holder.is_evictable || freed_by(holder) == 0 || !shortfall.is_helped_by(holder) ||
        holder.id == holders.front().parent)
      continue;
    chosen.insert(chosen.begin(), holder);
    shortfall = shortfall.without(holder, freed_by(holder));
  }
  Holders victims;
  for (const Holder& holder : chosen) {
    const Shortfall with_it = shortfall.without(holder, -freed_by(holder));
    if (with_it.is_any()) {
      victims.push_back(holder);
    } else {
      shortfall = with_it;
    }
  }
  return victims;
}

// The others are for their own runs to evict.
bool evict_own(State& state, const Holders& victims, PoolId pool) {
  for (const Holder& victim : victims) {
    if (victim.attempt) evict(state, *victim.attempt, pool);
  }
  return std::ranges::any_of(victims, [](const Holder& victim) { return victim.attempt.has_value(); });
}

// A server that it does not use will go in time, and perhaps only if it goes first.
bool had_better_come_back(const State& state, const Lease& lease) {
  return !lease.last_resort && !state.task(lease.test()).alone && state.settings.jobs > 1 &&
         has_unrelated_server(state, lease.test());
}

bool is_server_on_its_way_out(const State& state, PoolId pool) {
  return std::ranges::any_of(state.capacity.leases(), [&](const auto& entry) {
    const Lease& lease = entry.second;
    return !lease.is_background && lease.requests.empty() && helps_to_end_server(state, lease.test(), pool);
  });
}

// A pool in which the first of `stuck` has a request that no finish can make room for.
class StuckPool {
 public:
  StuckPool(State& state, PoolId pool, const Holders& outlook, Holders stuck)
      : state_(state), pool_(pool), outlook_(outlook), stuck_(std::move(stuck)), first_(stuck_.front()) {}

  // True if it changed anything.
  bool clear() {
    if (end_spent_background(state_, pool_)) return true;
    if (first_.attempt) return clear_for_own(*first_.attempt);
    const Pool& pool = state_.pool(pool_);
    return first_.in(pool_).wanted <= pool.usable_after_peers() && evict_own(state_, victims(), pool_);
  }

 private:
  [[nodiscard]] Holders victims() const {
    return victims_among(stuck_, shortfall_in_the_end(state_, outlook_, first_, pool_),
                         [this](const Holder& holder) { return holder.in(pool_).reserved; });
  }

  [[nodiscard]] Bytes wanted_beside_servers() const {
    Bytes total = first_.in(pool_).wanted;
    for (const Holder& other : outlook_) {
      if (other.attempt && other.is_server && !other.is_stopping && other.id != first_.id)
        total += other.in(pool_).reserved;
    }
    return total;
  }

  [[nodiscard]] bool is_eased_by_a_finish() const {
    const Shortfall now = shortfall_now(state_, first_, pool_);
    return std::ranges::any_of(outlook_, [&](const Holder& other) {
      return other.can_finish && other.in(pool_).reserved > 0 && now.is_helped_by(other);
    });
  }

  bool clear_for_own(AttemptId attempt) {
    Lease& lease = state_.lease(attempt);
    const Bytes total = wanted_beside_servers();
    const bool may_leave = total > state_.pool(pool_).limit_after_peers() && first_.is_evictable;
    if (may_leave && has_roomier_gpu(state_, lease, pool_, total)) {
      evict(state_, attempt, pool_);
      state_.task(lease.test()).gpu_at_least = total;
      return true;
    }
    if (state_.pool(pool_).await_unmanaged(total, state_.now, state_.settings.hold_limit)) return false;
    if (may_leave && had_better_come_back(state_, lease)) {
      state_.pool(pool_).wait.reset();
      evict(state_, attempt, pool_);
      return true;
    }
    if (is_server_on_its_way_out(state_, pool_)) return false;
    const Holders chosen = victims();
    if (evict_own(state_, chosen, pool_)) return true;
    if (is_eased_by_a_finish()) return false;

    // Another run that sees things otherwise will not evict its own.
    const Pool& pool = state_.pool(pool_);
    std::optional<Seconds>& since = lease.requests.at(pool_).stuck_since;
    if (!chosen.empty() && total <= pool.usable_after_peers()) {
      since = since.value_or(state_.now);
      if (state_.now < *since + state_.settings.hold_limit) return false;
    }
    let_through(state_, attempt, pool_);
    return true;
  }

  State& state_;
  PoolId pool_;
  const Holders& outlook_;
  Holders stuck_;
  const Holder& first_;
};

bool free_pool(State& state, PoolId pool) {
  const auto is_wanted = [pool](const auto& entry) { return entry.second.requests.contains(pool); };
  const auto is_wanted_by = [pool](const PeerLease& other) {
    return other.is_live && other.is_held() && other.in(pool).wanted > 0;
  };
  if (std::ranges::none_of(state.capacity.leases(), is_wanted) &&
      std::ranges::none_of(state.peers.leases(), is_wanted_by))
    return false;

  const Holders outlook = who_can_finish(state);
  Holders stuck;
  for (const Holder& holder : outlook) {
    const auto is_its_child = [&](const Holder& other) { return other.parent == holder.id && !other.can_finish; };
    if (!holder.can_finish && (holder.is_held() || std::ranges::any_of(outlook, is_its_child))) stuck.push_back(holder);
    if (!holder.can_finish || !holder.attempt) continue;
    for (auto& [its_pool, request] : state.lease(*holder.attempt).requests) request.stuck_since.reset();
  }
  const auto first = std::ranges::find_if(stuck, [&](const Holder& holder) {
    return holder.in(pool).wanted > 0 && shortfall_in_the_end(state, outlook, holder, pool).is_any();
  });
  if (first == stuck.end()) return false;
  std::rotate(stuck.begin(), first, first + 1);
  return StuckPool(state, pool, outlook, std::move(stuck)).clear();
}

}  // namespace

void evict_to_wait(State& state, AttemptId attempt, PoolId pool) {
  evict(state, attempt, pool);
  state.task(state.lease(attempt).test()).evictions = kEvictionsBeforeAlone - 1;
}

bool free_stuck_pools(State& state) {
  bool acted = false;
  for (PoolId pool = 0; pool < state.capacity.pool_count(); ++pool) {
    while (free_pool(state, pool)) acted = true;
  }
  return acted;
}

void relieve_host(State& state) {
  const Pool& host = state.pool(kHost);
  Shortfall excess{host.seen.used_outside - host.usable, -host.limit};
  for (const auto& [id, lease] : state.capacity.leases()) {
    const Bytes used = lease.stop ? 0 : in_pool(lease.used, kHost);
    excess = {excess.of_pool + used, excess.of_limit + used};
  }
  if (!excess.is_any()) return;
  Holders large;
  for (Holder& holder : holders_by_right_to_stay(state)) {
    holder.shares_limit = holder.attempt.has_value();  // those that share a limit are held to it instead
    if (holder.is_stopping && !holder.attempt) excess.of_pool -= holder.in(kHost).used;

    // Ending a small test would cost its work and change nothing.
    const bool is_large = !holder.is_server && !holder.is_stopping && holder.in(kHost).used >= host.limit / 64;
    if (is_large && (holder.attempt || excess.of_pool > 0)) large.push_back(holder);
  }
  evict_own(state, victims_among(large, excess, [](const Holder& holder) { return holder.in(kHost).used; }), kHost);
}

}  // namespace testberth::schedule
