// Who can finish if nobody is evicted. Every run on the machine works out the same from the ledger.
#pragma once

#include <optional>
#include <vector>

#include "schedule/state.h"

namespace testberth::schedule {

// A lease of ours, or a live one of another run's.
struct Holder : PublishedLease {
  std::optional<AttemptId> attempt;  // if it is ours
  bool shares_limit = true;          // it counts toward our limit
  bool can_finish = false;
};

// How much a request lacks: of the pool itself, and of what our limit allows.
struct Shortfall {
  Bytes of_pool = 0;
  Bytes of_limit = 0;

  [[nodiscard]] bool is_any() const { return of_pool > 0 || of_limit > 0; }
  [[nodiscard]] bool is_helped_by(const Holder& holder) const {
    return of_pool > 0 || (of_limit > 0 && holder.shares_limit);
  }
  [[nodiscard]] Shortfall without(const Holder& holder, Bytes bytes) const {
    return {of_pool - bytes, of_limit - (holder.shares_limit ? bytes : 0)};
  }
};

// Starting with the one that should be evicted last.
std::vector<Holder> holders_by_right_to_stay(const State& state);

// The same, with `can_finish` set: those that can finish would leave room for all that it and its children await. A
// server of ours never can, nor can a client of one that is held.
std::vector<Holder> who_can_finish(const State& state);

Shortfall shortfall_now(const State& state, const Holder& holder, PoolId pool);

// Once all that can finish have.
Shortfall shortfall_in_the_end(const State& state, const std::vector<Holder>& outlook, const Holder& holder,
                               PoolId pool);

}  // namespace testberth::schedule
