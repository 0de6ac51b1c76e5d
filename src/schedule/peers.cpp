#include "schedule/peers.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/text.h"
#include "schedule/fairness.h"

namespace testberth::schedule {
namespace {

constexpr size_t kMostPeerNeighbours = 16;
constexpr int kDeepestNesting = 16;

std::string id_of(const State& state, AttemptId attempt) {
  return fmt::format("{}:{}", state.settings.run, attempt);
}

// A server's memory comes free only as its run's tests finish.
std::optional<Seconds> run_idle_since(const State& state) {
  Seconds latest = state.last_end;
  for (const auto& [id, lease] : state.leases) {
    if (lease.is_background || !lease.requests.empty()) continue;
    const std::optional<Seconds> since = idle_since(lease);
    if (!since) return std::nullopt;
    latest = std::max(latest, *since);
  }
  return latest;
}

PublishedLease outline_of(const State& state, const Task& task, const Demand& demand) {
  const Test& test = *task.test;
  PublishedLease published{.parent = state.settings.parent,
                           .name = test.name,
                           .born = born_at(state, task),
                           .serial = task.age.value_or(0),
                           .cores = cores_of(state, task)};
  for (PoolId pool = 0; pool < state.pools.size(); ++pool) {
    const bool is_seated = pool < demand.process_slots.size() && demand.process_slots[pool] > 0;
    published.shares.push_back({.process_slots = is_seated ? 1 : 0, .is_exclusive = is_seated && test.exclusive});
  }
  for (const std::string& lock : test.resource_locks) published.locks.push_back(shared_name_of(state, lock));
  published.has_lock_or_fixture =
      !test.resource_locks.empty() || !test.fixtures_required.empty() || !test.fixtures_cleanup.empty();
  return published;
}

// A parent's figures cover its children's as far as it can see them, and what it has reserved is theirs to draw on.
// So a child counts only for what it has beyond that.
void discount_children(const PublishedLease::Share& parent, const std::vector<PublishedLease*>& children, PoolId pool) {
  Bytes seen = parent.used;
  Bytes spare = std::max<Bytes>(parent.reserved - parent.used, 0);
  for (PublishedLease* child : children) {
    if (pool >= child->shares.size()) continue;
    PublishedLease::Share& part = child->shares[pool];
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
  std::map<std::string, std::vector<PublishedLease*>> children;
  for (PeerLease& published : state.peer_leases) {
    if (!published.parent.empty()) children[published.parent].push_back(&published);
  }
  if (children.empty() && !state.inherited_birth) return;
  const std::vector<PublishedLease> own = own_leases(state).leases;
  for (PoolId pool = 0; pool < state.pools.size(); ++pool) {
    // Our ancestors outlast us and their other children, so it is they who count for less: only for their own use.
    std::map<std::string, Bytes> children_use;
    for (const PublishedLease& child : own) children_use[child.parent] += child.in(pool).used;
    for (const PeerLease& child : state.peer_leases) children_use[child.parent] += child.in(pool).used;
    for (const PublishedLease& parent : own) discount_children(parent.in(pool), children[parent.id], pool);
    for (PeerLease& parent : state.peer_leases) {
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
    const auto parent = std::ranges::find(state.peer_leases, id, &PublishedLease::id);
    if (parent == state.peer_leases.end()) return;
    parent->is_ancestor = true;
    parent->is_live = parent->shares_limit = false;
    state.inherited_birth = parent->born;
    id = parent->parent;
  }
}

void add_to_pools(State& state, const PeerLease& published) {
  for (PoolId id = 0; id < state.pools.size(); ++id) {
    Pool::Peers& peers = state.pools[id].peers;
    const PublishedLease::Share share = published.in(id);
    peers.reserved += share.reserved;
    peers.used += share.used;
    peers.live += published.is_live ? share.reserved : 0;
    peers.ancestors += published.is_ancestor ? share.reserved : 0;
    peers.under_our_limit += published.shares_limit ? share.reserved : 0;
    peers.live_under_our_limit += published.shares_limit && published.is_live ? share.reserved : 0;
    if (published.is_ancestor || published.is_descendant) continue;
    peers.process_slots =
        share.is_exclusive ? kManyProcessSlots : std::min(peers.process_slots + share.process_slots, kManyProcessSlots);
    peers.is_taken |= share.is_exclusive && published.is_live;
  }
}

// What peers publish and what the driver tells lag each other, which looks like an outsider for a moment.
void discount_passing_unmanaged(State& state, Pool& pool) {
  constexpr Seconds kLongestLag = 0.5;
  const Bytes unmanaged = pool.unmanaged();
  std::erase_if(pool.recent_unmanaged, [&](const auto& reading) {
    return reading.first < state.now - kLongestLag || reading.second >= unmanaged;
  });
  pool.recent_unmanaged.emplace_back(state.now, unmanaged);
  pool.peers.passing = unmanaged - pool.recent_unmanaged.front().second;
}

void introduce(State& state, const PeerLease& published) {
  if (published.is_queue_claim || published.is_ancestor || published.is_descendant) return;
  for (auto& [id, lease] : state.leases) {
    if (lease.is_background) continue;
    if (lease.peer_neighbours.size() < kMostPeerNeighbours) lease.peer_neighbours.insert(published.title);
  }
}

}  // namespace

Seconds idleness_that_counts(const Settings& settings) {
  return std::min(5.0, settings.hold_limit / 2);
}

std::optional<Seconds> idle_since(const Lease& lease) {
  if (!lease.idle_since || !lease.requests.empty()) return std::nullopt;
  return std::max(*lease.idle_since, lease.start + (lease.demand.seconds == kNever ? 0 : 2 * lease.demand.seconds));
}

std::string shared_name_of(const State& state, const std::string& lock) {
  return digest_of(state.settings.tree + '\n' + lock);
}

PublishedLease published_form_of(const State& state, AttemptId attempt) {
  const Lease& lease = state.leases.at(attempt);
  const Seconds epoch = state.settings.epoch;
  PublishedLease published = outline_of(state, state.tasks[lease.test], lease.is_background ? Demand() : lease.demand);
  published.id = id_of(state, attempt);
  published.since = epoch + lease.start;
  for (PoolId pool = 0; pool < state.pools.size(); ++pool) {
    published.shares[pool].reserved = lease.claim(pool);
    published.shares[pool].used = in_pool(lease.used, pool);
  }
  for (const auto& [pool, request] : lease.requests) {
    published.shares[pool].wanted = std::max<Bytes>(request.wanted, 1);
    published.waiting_since = epoch + request.since;
  }
  if (const auto since = lease.is_background ? run_idle_since(state) : idle_since(lease))
    published.idle_since = epoch + *since;
  if (lease.is_background) published.locks.clear();
  if (lease.is_background || published.is_held()) published.cores = 0;
  published.is_server = lease.is_background;
  published.is_stopping = lease.stop.has_value();
  published.is_evictable = state.is_evictable(lease);
  return published;
}

Peer own_leases(const State& state) {
  Peer own{.family = state.settings.family, .wants_cores = state.settings.shared_cores > 0 && !state.queue.empty()};
  own.leases.reserve(state.leases.size() + 1);
  for (const auto& [id, lease] : state.leases) own.leases.push_back(published_form_of(state, id));
  if (state.queue_claim) own.leases.push_back(state.queue_claim->published);
  return own;
}

PublishedLease claim_for(const State& state, const Task& task, const Demand& demand) {
  PublishedLease queue_claim = outline_of(state, task, demand);
  queue_claim.id = state.settings.run + ":next";
  queue_claim.since = state.settings.epoch + task.waiting_since.value_or(state.now);
  queue_claim.is_queue_claim = true;
  for (PoolId pool = 0; pool < state.pools.size(); ++pool) {
    Bytes most = state.pools[pool].limit_after_peers();
    for (const auto& [id, lease] : state.leases) most -= lease.is_background ? lease.claim(pool) : 0;
    queue_claim.shares[pool].wanted = std::clamp<Bytes>(most, 0, demand.bytes[pool]);
  }
  return queue_claim;
}

void account_for_peers(State& state) {
  if (!state.peers.empty()) state.last_peer_seen = state.now;
  if (state.now > state.last_peer_seen + 1 && state.peer_leases.empty() &&
      std::ranges::none_of(state.pools, [](const Pool& pool) { return pool.peers.passing > 0; }))
    return;
  std::map<std::string, Seconds> quiet_since;
  for (const PeerLease& published : std::exchange(state.peer_leases, {})) {
    if (!published.is_live) quiet_since[published.id] = published.quiet_since;
  }
  for (Pool& pool : state.pools) pool.peers = {};
  const Seconds idle_before = state.settings.epoch + state.now - idleness_that_counts(state.settings);
  for (const Peer& peer : state.peers) {
    for (const PublishedLease& published : peer.leases) {
      PeerLease& added =
          state.peer_leases.emplace_back(PeerLease{published, fmt::format("{} ({})", published.name, peer.label)});
      added.is_descendant = published.parent.starts_with(state.settings.run + ":");
      added.shares_limit = added.is_descendant || (!peer.family.empty() && peer.family == state.settings.family);
      added.is_stopped = peer.is_stopped;
      added.is_live = !peer.is_stopped && published.idle_since.value_or(kNever) > idle_before;
      added.quiet_since = quiet_since.try_emplace(published.id, state.now).first->second;
    }
  }
  mark_ancestors(state);
  discount_nesting(state);
  for (const PeerLease& published : state.peer_leases) {
    if (!published.is_queue_claim) add_to_pools(state, published);
  }
  for (Pool& pool : state.pools) discount_passing_unmanaged(state, pool);
}

void note_peer_neighbours(State& state) {
  for (const PeerLease& published : state.peer_leases) introduce(state, published);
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

}  // namespace testberth::schedule
