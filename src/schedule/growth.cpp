#include "schedule/growth.h"

#include <algorithm>
#include <tuple>

#include "schedule/fairness.h"

namespace testberth::schedule {
namespace {

// Granted on top of a request, so that a run of small allocations does not ask for each one.
Bytes slack_in(const Pool& pool) {
  return std::min(32 * kMiB, pool.limit / 256);
}

void grant(State& state, const Grant& grant) {
  Lease& lease = state.lease(grant.attempt);
  set_in_pool(lease.reserved, grant.pool, grant.reserved);
  lease.requests.erase(grant.pool);
  if (grant.pool == kHost) lease.host_is_guess = false;
  state.actions.emplace_back(grant);
}

// Two tests of unknown size that may not be evicted could each come to hold what the other needs. So the second gets
// no GPU memory until the first has ended.
bool waits_for_another_unknown(const State& state, const Lease& lease, PoolId pool) {
  const auto is_fixed_and_unknown = [&](const Lease& one) {
    const Test& test = state.test_of(one);
    return state.settings.policy.is_suite && !state.may_restart(test) && one.demand.is_new && !test.gpu_memory &&
           !one.is_background;
  };
  return pool != kHost && lease.claim(pool) == 0 && is_fixed_and_unknown(lease) &&
         std::ranges::any_of(state.capacity.leases(), [&](const auto& entry) {
           return entry.second.claim(pool) > 0 && is_fixed_and_unknown(entry.second);
         });
}

Bytes most_for(const State& state, const Lease& lease, PoolId pool) {
  if (!state.settings.policy.reserves) return std::numeric_limits<Bytes>::max();
  const auto takes_it = [&](const auto& entry) {
    return &entry.second != &lease && state.test_of(entry.second).exclusive && entry.second.process_slots_on(pool) > 0;
  };
  if (waits_for_another_unknown(state, lease, pool)) return 0;
  if (state.pool(pool).peers.is_taken || std::ranges::any_of(state.capacity.leases(), takes_it)) return 0;
  return lease.claim(pool) + state.capacity.free_bytes(pool) -
         owed_to_older_peers(state, state.task(lease.test()), pool);
}

// True if it gave back a part of its reservation, which an older request may now have.
bool answer(State& state, AttemptId attempt, PoolId pool) {
  Lease& lease = state.lease(attempt);
  Lease::Request& request = lease.requests.at(pool);
  const Bytes reserved = in_pool(lease.reserved, pool);
  const Bytes most = most_for(state, lease, pool);
  if (request.can_never_fit || request.wanted <= reserved) {
    grant(state, {attempt, pool, reserved, request.can_never_fit});
  } else if (request.wanted <= most) {
    grant(state, {attempt, pool, std::min(request.wanted + slack_in(state.pool(pool)), most)});
  } else if (!request.announced) {
    request.announced = true;
    const Bytes kept = std::min(reserved, in_pool(lease.used, pool));
    set_in_pool(lease.reserved, pool, kept);
    state.actions.emplace_back(Hold{attempt, pool, kept, request.wanted});
    return kept < reserved;
  }
  return false;
}

}  // namespace

void answer_requests(State& state) {
  for (bool room_changed = true; room_changed;) {
    std::vector<std::tuple<std::optional<AttemptId>, AttemptId, PoolId>> by_age;
    for (const auto& [id, lease] : state.capacity.leases()) {
      if (lease.stop) continue;
      for (const auto& [pool, request] : lease.requests) by_age.emplace_back(state.task(lease.test()).age, id, pool);
    }
    std::ranges::sort(by_age);
    room_changed = false;
    for (const auto& [age, attempt, pool] : by_age) {
      room_changed = answer(state, attempt, pool);
      if (room_changed) break;
    }
  }
}

void let_through(State& state, AttemptId attempt, PoolId id) {
  const Lease& lease = state.lease(attempt);
  const Pool& pool = state.pool(id);
  const Bytes wanted = lease.requests.at(id).wanted;
  const Bytes others = state.capacity.claimed(id) - lease.claim(id);
  const Bytes reserved = std::max(std::min(wanted, pool.limit - others), in_pool(lease.reserved, id));
  Grant forced{attempt, id, reserved, true};
  if (pool.wait && others + wanted > pool.usable_now()) {
    forced.held_outside = std::max(pool.seen.used_outside, pool.peers.reserved);
    forced.holders = titles_of(state, [id](const PeerLease& other) { return other.in(id).reserved > 0; });
  }
  grant(state, forced);
}

}  // namespace testberth::schedule
