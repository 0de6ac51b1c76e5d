#include "plan/turns.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "core/text.h"
#include "plan/need.h"
#include "plan/stakes.h"

namespace testberth::plan {
namespace {

constexpr double kFewestCores = 0.1;
constexpr double kSpareCores = 0.3;  // measured widths are a little off

bool is_nested(const State& state) {
  return state.inherited_birth.has_value();
}

bool has_patience(const State& state, const Job& job) {
  return state.now < job.waiting_since.value_or(state.now) + state.settings.hold_limit;
}

bool is_worth_a_wait(const State& state, const Foreign& quiet) {
  return state.now < quiet.quiet_since + state.settings.hold_limit;
}

bool shares_lock(const State& state, const Job& job, const Foreign& other) {
  return !other.is_ancestor && !other.locks.empty() &&
         std::ranges::any_of(job.test->resource_locks, [&](const std::string& lock) {
           return std::ranges::find(other.locks, shared_name_of(state, lock)) != other.locks.end();
         });
}

// One that only its own run's limit holds back is no concern of ours.
bool is_held_in_its_way(const State& state, const Need& need, const Foreign& other) {
  for (PoolId id = 0; other.is_held() && id < state.pools.size(); ++id) {
    const Stake::Share share = other.in(id);
    const Bytes room = state.pools[id].usable - state.pools[id].outside() - state.claimed(id);
    if (share.wanted > 0 && need.may_use(id) && (other.is_kin || share.wanted - share.reserved > room)) return true;
  }
  return false;
}

// Servers cannot be evicted. Two fixtures whose users each fit only without the other's server would wait for ever.
bool would_strand_fixture(const State& state, const Job& job, const Need& need, const Foreign& other) {
  if (job.test->fixtures_setup.empty() || other.is_evictable) return false;
  const Room free = state.unclaimed();
  for (const TestId user : job.dependants) {
    const Need users = need_of(state, state.jobs[user], free);
    for (PoolId id = 0; id < state.pools.size(); ++id) {
      Bytes spare = state.pools[id].space() - need.bytes[id] - users.bytes[id];
      if (spare < 0 || other.in(id).reserved == 0 || need.bytes[id] == 0 || users.is_guess) continue;
      for (const Foreign& fixed : state.foreign)
        spare -= fixed.is_live && !fixed.is_evictable ? fixed.in(id).reserved : 0;
      if (spare < 0) return true;
    }
  }
  return false;
}

Bytes claimed_after(const State& state, PoolId pool, Seconds moment) {
  Bytes claimed = 0;
  for (const auto& [attempt, lease] : state.leases)
    claimed += state.settings.epoch + lease.start > moment ? lease.claim(pool) : 0;
  for (const Foreign& other : state.foreign)
    claimed += other.is_live && other.since > moment ? other.in(pool).reserved : 0;
  return claimed;
}

// Those that started before the ticket was drawn will end. Later ones may have what it will leave.
bool would_delay(const State& state, const Need& need, const Stake& ticket, bool is_kin) {
  for (PoolId id = 0; id < state.pools.size(); ++id) {
    const Stake::Share share = ticket.in(id);
    if (share.is_exclusive && (need.may_use(id) || need.seats[id] > 0)) return true;
    if (share.seats > 0 && need.seats[id] > 0 && need.seats[id] >= state.pools[id].seats) return true;
    if (share.wanted == 0 || !need.may_use(id)) continue;
    const Bytes space = is_kin ? state.pools[id].space() : state.pools[id].usable - state.pools[id].outsiders();
    const Bytes spare = space - share.wanted - claimed_after(state, id, ticket.since);
    if (std::max<Bytes>(need.bytes[id], 1) > spare) return true;
  }
  return false;
}

// A nested run goes by neither held requests nor tickets, since those may be waiting for its parent.
bool is_in_its_way(const State& state, const Job& job, const Need& need, const Foreign& other) {
  if (!other.is_in_line) {
    if (shares_lock(state, job, other)) return !other.is_stopped || is_worth_a_wait(state, other);
    return other.is_live && !is_nested(state) &&
           (is_held_in_its_way(state, need, other) || would_strand_fixture(state, job, need, other));
  }
  const bool is_ahead = other.is_live && other.since < state.settings.epoch + job.waiting_since.value_or(state.now);
  if (!is_ahead || is_nested(state) || (state.running == 0 && !has_patience(state, job))) return false;
  return shares_lock(state, job, other) || would_delay(state, need, other, other.is_kin);
}

// A run that waits for cores is owed an equal part of them. Each run may have one test, however wide.
bool has_cores(const State& state, const Job& job) {
  if (state.settings.shared_cores == 0 || state.running == 0) return true;
  const auto waits = [](const Peer& peer) { return peer.wants_cores && !peer.is_stopped; };
  const double part = state.settings.shared_cores / static_cast<double>(1 + std::ranges::count_if(state.peers, waits));
  double taken = cores_of(state, job);
  for (const auto& [id, lease] : state.leases) taken += lease.leftovers ? 0 : cores_of(state, state.jobs[lease.test]);
  for (const Peer& peer : state.peers) {
    double busy = 0;
    for (const Stake& stake : peer.stakes)
      busy += stake.is_in_line || stake.idle_since || stake.id == state.settings.parent ? 0 : stake.cores;
    taken += peer.is_stopped ? 0 : std::max(busy, waits(peer) ? part : 0);
  }
  return taken <= state.settings.shared_cores + kSpareCores;
}

bool has_what_it_lacks(const State& state, const Need& need, const Room& free, const Foreign& other) {
  for (PoolId id = 0; !other.is_in_line && !other.is_ancestor && id < state.pools.size(); ++id) {
    const Stake::Share share = other.in(id);
    if (need.bytes[id] > std::max<Bytes>(free.bytes[id], 0) && share.reserved > 0 &&
        (other.is_kin || need.bytes[id] > state.pools[id].usable - state.pools[id].outside() - state.claimed(id)))
      return true;
    if (need.seats[id] > std::max(free.seats[id], 0) && share.seats > 0) return true;
  }
  return false;
}

}  // namespace

Seconds born_at(const State& state, const Job& job) {
  return state.inherited_birth.value_or(state.settings.epoch +
                                        job.born.value_or(job.waiting_since.value_or(state.now)));
}

double cores_of(const State& state, const Job& job) {
  const Profile* profile = profile_for(job.profiles, state.devices);
  return profile != nullptr && profile->cores ? std::max(*profile->cores, kFewestCores) : job.test->processors;
}

bool is_its_turn(const State& state, const Job& job, const Need& need) {
  if (!has_cores(state, job)) return false;
  if (std::ranges::any_of(state.foreign, [&](const Foreign& other) { return is_in_its_way(state, job, need, other); }))
    return false;
  return !state.ticket || &state.jobs[state.ticket->test] == &job ||
         !would_delay(state, need, state.ticket->stake, true);
}

void get_in_line(State& state, TestId id, const Need& need, const Room& free) {
  Job& job = state.jobs[id];
  if (state.ticket || state.foreign.empty() || need.slots > free.slots) return;
  const std::string behind = titles_of(state, [&](const Foreign& other) {
    return is_in_its_way(state, job, need, other) || has_what_it_lacks(state, need, free, other);
  });
  if (behind.empty()) return;
  if (!job.waiting_since) state.actions.emplace_back(Wait{id, behind});
  job.waiting_since = job.waiting_since.value_or(state.now);
  state.ticket = {ticket_for(state, job, need), id};
}

bool waits_for_peers(const State& state, const Job& job, const Need& need) {
  for (PoolId id = 0; id < state.pools.size(); ++id) {
    if (need.bytes[id] > state.room(id) && need.bytes[id] <= state.room(id) + state.pools[id].peers.passing)
      return true;
  }
  if (state.foreign.empty()) return false;
  if (!is_its_turn(state, job, need)) return true;
  const Room free = state.unclaimed();
  Need seats_alone = need;
  std::ranges::fill(seats_alone.bytes, 0);
  const bool is_patient = has_patience(state, job);
  return std::ranges::any_of(state.foreign, [&](const Foreign& other) {
    if (!other.is_live) return is_worth_a_wait(state, other) && has_what_it_lacks(state, seats_alone, free, other);
    if (is_nested(state) && other.is_held()) return false;
    return (is_patient || !job.wants_machine || other.is_kin) && has_what_it_lacks(state, need, free, other);
  });
}

Bytes owed_to_elders(const State& state, const Job& job, PoolId pool) {
  Bytes owed = 0;
  for (const Foreign& other : state.foreign) {
    const Bytes growth = other.in(pool).wanted - other.in(pool).reserved;
    if (other.is_live && other.is_held() && growth > 0 && other.born < born_at(state, job) &&
        owed + growth <= state.room(pool))
      owed += growth;
  }
  return owed;
}

std::string titles_of(const State& state, const std::function<bool(const Foreign&)>& filter) {
  std::vector<std::string> titles;
  for (const Foreign& other : state.foreign) {
    if (filter(other)) titles.push_back(other.title);
  }
  return titles.empty() ? "" : some_of(std::move(titles));
}

}  // namespace testberth::plan
