#include "plan/stakes.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/text.h"
#include "plan/turns.h"

namespace testberth::plan {
namespace {

constexpr size_t kMostStrangers = 16;
constexpr int kDeepestNesting = 16;

std::string id_of(const State& state, AttemptId attempt) {
  return fmt::format("{}:{}", state.settings.run, attempt);
}

// A server's memory comes free only as its run's tests finish.
std::optional<Seconds> run_idle_since(const State& state) {
  Seconds latest = state.last_end;
  for (const auto& [id, lease] : state.leases) {
    if (lease.leftovers || !lease.requests.empty()) continue;
    const std::optional<Seconds> since = idle_since(lease);
    if (!since) return std::nullopt;
    latest = std::max(latest, *since);
  }
  return latest;
}

Stake outline_of(const State& state, const Job& job, const Need& need) {
  const Test& test = *job.test;
  Stake stake{.parent = state.settings.parent,
              .name = test.name,
              .born = born_at(state, job),
              .serial = job.age.value_or(0),
              .cores = cores_of(state, job)};
  for (PoolId pool = 0; pool < state.pools.size(); ++pool) {
    const bool is_seated = pool < need.seats.size() && need.seats[pool] > 0;
    stake.shares.push_back({.seats = is_seated ? 1 : 0, .is_exclusive = is_seated && test.exclusive});
  }
  for (const std::string& lock : test.resource_locks) stake.locks.push_back(shared_name_of(state, lock));
  stake.has_ties = !test.resource_locks.empty() || !test.fixtures_required.empty() || !test.fixtures_cleanup.empty();
  return stake;
}

// A parent's figures cover its children's as far as it can see them, and what it has reserved is theirs to draw on.
// So a child counts only for what it has beyond that.
void discount_children(const Stake::Share& parent, const std::vector<Stake*>& children, PoolId pool) {
  Bytes seen = parent.used;
  Bytes spare = std::max<Bytes>(parent.reserved - parent.used, 0);
  for (Stake* child : children) {
    if (pool >= child->shares.size()) continue;
    Stake::Share& part = child->shares[pool];
    const Bytes used = std::min(part.used, seen);
    const Bytes drawn = std::clamp<Bytes>(part.reserved - used, 0, spare);
    seen -= used;
    spare -= drawn;
    part.used -= used;
    part.reserved -= used + drawn;
    if (part.wanted > 0) part.wanted = std::max<Bytes>(part.wanted - used - drawn - spare, 0);
  }
}

void discount_nesting(State& state) {
  std::map<std::string, std::vector<Stake*>> children;
  for (Foreign& stake : state.foreign) {
    if (!stake.parent.empty()) children[stake.parent].push_back(&stake);
  }
  if (children.empty() && !state.inherited_birth) return;
  const std::vector<Stake> own = own_stakes(state).stakes;
  for (PoolId pool = 0; pool < state.pools.size(); ++pool) {
    // Our ancestors outlast us and their other children, so it is they who count for less: only for their own use.
    std::map<std::string, Bytes> children_use;
    for (const Stake& child : own) children_use[child.parent] += child.in(pool).used;
    for (const Foreign& child : state.foreign) children_use[child.parent] += child.in(pool).used;
    for (const Stake& parent : own) discount_children(parent.in(pool), children[parent.id], pool);
    for (Foreign& parent : state.foreign) {
      if (!parent.is_ancestor) {
        discount_children(parent.in(pool), children[parent.id], pool);
      } else if (pool < parent.shares.size()) {
        const Bytes used = std::max<Bytes>(parent.shares[pool].used - children_use[parent.id], 0);
        parent.shares[pool] = {used, used};
      }
    }
  }
}

void mark_ancestors(State& state) {
  std::string id = state.settings.parent;
  for (int depth = 0; depth < kDeepestNesting && !id.empty(); ++depth) {
    const auto parent = std::ranges::find(state.foreign, id, &Stake::id);
    if (parent == state.foreign.end()) return;
    parent->is_ancestor = true;
    parent->is_live = parent->is_kin = false;
    state.inherited_birth = parent->born;
    id = parent->parent;
  }
}

void add_to_pools(State& state, const Foreign& stake) {
  for (PoolId id = 0; id < state.pools.size(); ++id) {
    Pool::Peers& peers = state.pools[id].peers;
    const Stake::Share share = stake.in(id);
    peers.reserved += share.reserved;
    peers.used += share.used;
    peers.live += stake.is_live ? share.reserved : 0;
    peers.ancestors += stake.is_ancestor ? share.reserved : 0;
    peers.kin += stake.is_kin ? share.reserved : 0;
    peers.live_kin += stake.is_kin && stake.is_live ? share.reserved : 0;
    if (stake.is_ancestor || stake.is_descendant) continue;
    peers.seats = share.is_exclusive ? kManySeats : std::min(peers.seats + share.seats, kManySeats);
    peers.is_taken |= share.is_exclusive && stake.is_live;
  }
}

// What peers publish and what the driver tells lag each other, which looks like an outsider for a moment.
void discount_passing_outsiders(State& state, Pool& pool) {
  constexpr Seconds kLongestLag = 0.5;
  const Bytes outsiders = pool.outsiders();
  std::erase_if(pool.recent_outsiders, [&](const auto& reading) {
    return reading.first < state.now - kLongestLag || reading.second >= outsiders;
  });
  pool.recent_outsiders.emplace_back(state.now, outsiders);
  pool.peers.passing = outsiders - pool.recent_outsiders.front().second;
}

void introduce(State& state, const Foreign& stake) {
  if (stake.is_in_line || stake.is_ancestor || stake.is_descendant) return;
  for (auto& [id, lease] : state.leases) {
    if (lease.leftovers) continue;
    if (lease.strangers.size() < kMostStrangers) lease.strangers.insert(stake.title);
  }
}

}  // namespace

Seconds idleness_that_counts(const Settings& settings) {
  return std::min(5.0, settings.hold_limit / 2);
}

std::optional<Seconds> idle_since(const Lease& lease) {
  if (!lease.idle_since || !lease.requests.empty()) return std::nullopt;
  return std::max(*lease.idle_since, lease.start + (lease.need.seconds == kNever ? 0 : 2 * lease.need.seconds));
}

std::string shared_name_of(const State& state, const std::string& lock) {
  return digest_of(state.settings.tree + '\n' + lock);
}

Stake stake_of(const State& state, AttemptId attempt) {
  const Lease& lease = state.leases.at(attempt);
  const Seconds epoch = state.settings.epoch;
  Stake stake = outline_of(state, state.jobs[lease.test], lease.leftovers ? Need() : lease.need);
  stake.id = id_of(state, attempt);
  stake.since = epoch + lease.start;
  for (PoolId pool = 0; pool < state.pools.size(); ++pool) {
    stake.shares[pool].reserved = lease.claim(pool);
    stake.shares[pool].used = in_pool(lease.used, pool);
  }
  for (const auto& [pool, request] : lease.requests) {
    stake.shares[pool].wanted = std::max<Bytes>(request.wanted, 1);
    stake.waiting_since = epoch + request.since;
  }
  if (const auto since = lease.leftovers ? run_idle_since(state) : idle_since(lease)) stake.idle_since = epoch + *since;
  if (lease.leftovers) stake.locks.clear();
  if (lease.leftovers || stake.is_held()) stake.cores = 0;
  stake.is_server = lease.leftovers;
  stake.is_stopping = lease.stop.has_value();
  stake.is_evictable = state.is_evictable(lease);
  return stake;
}

Peer own_stakes(const State& state) {
  Peer own{.family = state.settings.family, .wants_cores = state.settings.shared_cores > 0 && !state.queue.empty()};
  own.stakes.reserve(state.leases.size() + 1);
  for (const auto& [id, lease] : state.leases) own.stakes.push_back(stake_of(state, id));
  if (state.ticket) own.stakes.push_back(state.ticket->stake);
  return own;
}

Stake ticket_for(const State& state, const Job& job, const Need& need) {
  Stake ticket = outline_of(state, job, need);
  ticket.id = state.settings.run + ":next";
  ticket.since = state.settings.epoch + job.waiting_since.value_or(state.now);
  ticket.is_in_line = true;
  for (PoolId pool = 0; pool < state.pools.size(); ++pool) {
    Bytes most = state.pools[pool].space();
    for (const auto& [id, lease] : state.leases) most -= lease.leftovers ? lease.claim(pool) : 0;
    ticket.shares[pool].wanted = std::clamp<Bytes>(most, 0, need.bytes[pool]);
  }
  return ticket;
}

void weigh_peers(State& state) {
  if (!state.peers.empty()) state.last_company = state.now;
  if (state.now > state.last_company + 1 && state.foreign.empty() &&
      std::ranges::none_of(state.pools, [](const Pool& pool) { return pool.peers.passing > 0; }))
    return;
  std::map<std::string, Seconds> quiet_since;
  for (const Foreign& stake : std::exchange(state.foreign, {})) {
    if (!stake.is_live) quiet_since[stake.id] = stake.quiet_since;
  }
  for (Pool& pool : state.pools) pool.peers = {};
  const Seconds idle_before = state.settings.epoch + state.now - idleness_that_counts(state.settings);
  for (const Peer& peer : state.peers) {
    for (const Stake& stake : peer.stakes) {
      Foreign& added = state.foreign.emplace_back(Foreign{stake, fmt::format("{} ({})", stake.name, peer.label)});
      added.is_descendant = stake.parent.starts_with(state.settings.run + ":");
      added.is_kin = added.is_descendant || (!peer.family.empty() && peer.family == state.settings.family);
      added.is_stopped = peer.is_stopped;
      added.is_live = !peer.is_stopped && stake.idle_since.value_or(kNever) > idle_before;
      added.quiet_since = quiet_since.try_emplace(stake.id, state.now).first->second;
    }
  }
  mark_ancestors(state);
  discount_nesting(state);
  for (const Foreign& stake : state.foreign) {
    if (!stake.is_in_line) add_to_pools(state, stake);
  }
  for (Pool& pool : state.pools) discount_passing_outsiders(state, pool);
}

void note_strangers(State& state) {
  for (const Foreign& stake : state.foreign) introduce(state, stake);
}

bool is_overbooked(const Peer& own, const std::vector<Peer>& counted_on, const std::vector<Peer>& peers,
                   const std::vector<Device>& devices) {
  for (PoolId pool = 0; pool < devices.size(); ++pool) {
    const Bytes theirs = total_in(peers, pool).reserved;
    if (theirs > total_in(counted_on, pool).reserved &&
        theirs + total_in({own}, pool).reserved > devices[pool].capacity() - devices[pool].headroom)
      return true;
  }
  return false;
}

}  // namespace testberth::plan
