// A run that decides without the ledger's reserve lock may take room that another run has just taken too. What would
// use that room is then put off, while the loop goes on.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "base/overloaded.h"
#include "model/event.h"
#include "model/peer.h"

namespace testberth::run {

class Postponed {
 public:
  // `counted_on` are the other runs as they were when the decision was made.
  void begin(std::vector<Peer> counted_on, Seconds until) {
    if (until_) return;
    counted_on_ = std::move(counted_on);
    until_ = until;
  }

  [[nodiscard]] bool is_overdue(Seconds now) const { return now >= until_; }
  [[nodiscard]] const std::vector<Peer>& counted_on() const { return counted_on_; }

  // True if the action takes room, or must come after one that does. It is then kept.
  bool keeps(const Action& action) {
    if (!until_) return false;
    const std::optional<AttemptId> attempt = lease_changed_by(action);
    const bool takes_room = std::holds_alternative<Start>(action) || std::holds_alternative<Grant>(action);
    if (!takes_room && (!attempt || std::ranges::count(actions_, attempt, lease_changed_by) == 0)) return false;
    actions_.push_back(action);
    return true;
  }

  // Drops what is kept for an attempt that is stopped. True if it has not even begun.
  bool forget(AttemptId attempt) {
    const auto is_its = [attempt](const Action& action) { return lease_changed_by(action) == attempt; };
    const auto first = std::ranges::find_if(actions_, is_its);
    const bool has_not_begun = first != actions_.end() && std::holds_alternative<Start>(*first);
    std::erase_if(actions_, is_its);
    return has_not_begun;
  }

  std::vector<Action> end() {
    until_.reset();
    return std::exchange(actions_, {});
  }

 private:
  static std::optional<AttemptId> lease_changed_by(const Action& action) {
    using Id = std::optional<AttemptId>;
    return std::visit(Overloaded{[](const Start& start) -> Id { return start.attempt; },
                                 [](const Grant& grant) -> Id { return grant.attempt; },
                                 [](const Hold& hold) -> Id { return hold.attempt; },
                                 [](const Shrink& shrink) -> Id { return shrink.attempt; },
                                 [](const auto& /*other*/) -> Id { return std::nullopt; }},
                      action);
  }

  std::vector<Peer> counted_on_;
  std::optional<Seconds> until_;
  std::vector<Action> actions_;
};

}  // namespace testberth::run
