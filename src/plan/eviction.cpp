#include "plan/eviction.h"

#include <algorithm>
#include <functional>
#include <tuple>

#include "plan/growth.h"
#include "plan/leftovers.h"
#include "plan/placement.h"

namespace testberth::plan {
namespace {

using Attempts = std::vector<AttemptId>;

bool is_evictable(const State& state, const Lease& lease) {
  return !lease.leftovers && state.test_of(lease).fixtures_setup.empty() && state.test_of(lease).restartable;
}

// Those that pass `filter`, starting with the one that should be evicted last.
Attempts by_right_to_stay(const State& state, const std::function<bool(const Lease&)>& filter) {
  Attempts attempts;
  for (const auto& [id, lease] : state.leases) {
    if (!lease.stop && filter(lease)) attempts.push_back(id);
  }
  std::ranges::sort(attempts, {}, [&](AttemptId id) {
    const Lease& lease = state.leases.at(id);
    const Test& test = state.test_of(lease);
    const bool shares_nothing =
        test.resource_locks.empty() && test.fixtures_required.empty() && test.fixtures_cleanup.empty();
    return std::tuple(is_evictable(state, lease), shares_nothing, state.jobs[lease.test].age);
  });
  return attempts;
}

void evict(State& state, AttemptId attempt, PoolId pool) {
  const Lease& lease = state.leases.at(attempt);
  const auto request = lease.requests.find(pool);
  const Bytes wanted = request == lease.requests.end() ? 0 : request->second.wanted;
  Job& job = state.jobs[lease.test];
  (pool == kHost ? job.host_at_least : job.gpu_at_least) = std::max(wanted, 2 * lease.claim(pool));
  state.stop(attempt, StopReason::kEvicted);
}

// Evicts from the back of `holders`, sparing the first, until `shortfall` is freed. A holder whose memory turns out
// not to be needed for that stays.
bool evict_for(State& state, const Attempts& holders, PoolId pool, Bytes shortfall,
               const std::function<Bytes(const Lease&)>& freed_by) {
  Attempts victims;
  for (size_t i = holders.size(); i-- > 1 && shortfall > 0;) {
    const Lease& lease = state.leases.at(holders[i]);
    if (!is_evictable(state, lease) || freed_by(lease) == 0) continue;
    victims.insert(victims.begin(), holders[i]);
    shortfall -= freed_by(lease);
  }
  for (const AttemptId victim : victims) {
    const Bytes freed = freed_by(state.leases.at(victim));
    if (shortfall + freed <= 0) {
      shortfall += freed;
    } else {
      evict(state, victim, pool);
    }
  }
  return !victims.empty();
}

// What a pool gets back with no eviction.
struct Outlook {
  std::set<AttemptId> finishing;

  [[nodiscard]] Bytes freed(const State& state, PoolId pool) const {
    Bytes total = 0;
    for (const AttemptId id : finishing) total += state.leases.at(id).claim(pool);
    return total;
  }

  [[nodiscard]] Bytes shortfall(const State& state, const Lease& lease, PoolId pool) const {
    return lease.requests.at(pool).wanted - lease.claim(pool) - state.room(pool) - freed(state, pool);
  }

  [[nodiscard]] bool serves(const State& state, const Lease& lease) const {
    return std::ranges::all_of(lease.requests,
                               [&](const auto& request) { return shortfall(state, lease, request.first) <= 0; });
  }
};

// An attempt can finish if those that can finish would leave room for all that it awaits. A server never does,
// nor does a client of one that is held.
Outlook outlook_of(const State& state) {
  Outlook outlook;
  for (bool grew = true; grew;) {
    grew = false;
    for (const auto& [id, lease] : state.leases) {
      const bool is_free = !lease.leftovers && !is_client_of_held_server(state, lease.test);
      if (lease.stop || (is_free && outlook.serves(state, lease))) grew |= outlook.finishing.insert(id).second;
    }
  }
  return outlook;
}

// What is in its way will go in time, and perhaps only if it goes first: a server that it does not use, or another
// run that waits for its memory in turn.
bool had_better_come_back(const State& state, const Lease& lease, PoolId pool) {
  const Job& job = state.jobs[lease.test];
  if (!is_evictable(state, lease) || lease.last_resort || job.alone) return false;
  if (state.pools[pool].seen.peers_reserved > 0 && state.pools[pool].wait && job.evictions == 0) return true;
  return state.settings.jobs > 1 && has_foreign_server(state, lease.test);
}

bool is_server_on_its_way_out(const State& state, PoolId pool) {
  return std::ranges::any_of(state.leases, [&](const auto& entry) {
    const Lease& lease = entry.second;
    return !lease.leftovers && lease.requests.empty() && helps_to_end_server(state, lease.test, pool);
  });
}

// True if it changed anything.
bool free_pool(State& state, PoolId pool) {
  const Outlook outlook = outlook_of(state);
  Attempts stuck = by_right_to_stay(state, [](const Lease& lease) { return !lease.requests.empty(); });
  std::erase_if(stuck, [&](AttemptId id) { return outlook.finishing.contains(id); });
  const auto first = std::ranges::find_if(stuck, [&](AttemptId id) {
    const Lease& lease = state.leases.at(id);
    return lease.requests.contains(pool) && outlook.shortfall(state, lease, pool) > 0;
  });
  if (first == stuck.end()) return false;
  std::rotate(stuck.begin(), first, first + 1);

  const Lease& lease = state.leases.at(stuck.front());
  if (end_spent_leftovers(state, pool)) return true;
  Bytes with_servers = lease.requests.at(pool).wanted;
  for (const auto& [id, other] : state.leases) {
    if (other.leftovers && !other.stop && &other != &lease) with_servers += other.claim(pool);
  }
  if (with_servers > state.pools[pool].space() && is_evictable(state, lease) &&
      has_roomier_gpu(state, lease, pool, with_servers)) {
    evict(state, stuck.front(), pool);
    state.jobs[lease.test].gpu_at_least = with_servers;
    return true;
  }
  if (state.waits_for_outside(pool, with_servers)) return false;
  if (with_servers > state.pools[pool].space() && had_better_come_back(state, lease, pool)) {
    state.pools[pool].wait.reset();
    evict(state, stuck.front(), pool);
    return true;
  }
  const auto claim = [pool](const Lease& holder) { return holder.claim(pool); };
  if (is_server_on_its_way_out(state, pool)) return false;
  if (evict_for(state, stuck, pool, outlook.shortfall(state, lease, pool), claim)) return true;
  if (outlook.freed(state, pool) > 0) return false;
  let_through(state, stuck.front(), pool);
  return true;
}

}  // namespace

bool free_stuck_pools(State& state) {
  if (std::ranges::all_of(state.leases, [](const auto& entry) { return entry.second.requests.empty(); })) return false;
  bool acted = false;
  for (PoolId pool = 0; pool < state.pools.size(); ++pool) {
    while (free_pool(state, pool)) acted = true;
  }
  return acted;
}

void relieve_host(State& state) {
  const Pool& host = state.pools[kHost];
  const auto used = [](const Lease& lease) { return in_pool(lease.used, kHost); };
  Bytes excess = -std::min(host.limit, host.usable - host.seen.used_outside);
  for (const auto& [id, lease] : state.leases) excess += lease.stop ? 0 : used(lease);
  if (excess <= 0) return;
  // Ending a small test would cost its work and change nothing.
  const auto is_large = [&](const Lease& lease) { return !lease.leftovers && used(lease) >= host.limit / 64; };
  evict_for(state, by_right_to_stay(state, is_large), kHost, excess, used);
}

}  // namespace testberth::plan
