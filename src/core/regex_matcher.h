#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

#include "core/regex.h"

namespace testberth {

// Searches a text that arrives in pieces, in bounded memory and linear time. RE2 and std::regex need the whole text
// at once, which would make a verdict depend on a log that a full disk can cut short.
class RegexMatcher {
 public:
  explicit RegexMatcher(Regex regex);

  void feed(std::string_view piece);

  // Whether there is a match that no further text can undo.
  [[nodiscard]] bool matched() const { return states_[current_].matched; }

  // Whether there is a match if the text ends here.
  [[nodiscard]] bool matches_at_end() const { return states_[current_].matches_at_end; }

  // Starts over, on a text that is all there.
  bool search(std::string_view text);

 private:
  using NodeSet = std::vector<int>;
  using StateId = std::uint16_t;
  static constexpr StateId kStart = 0;  // also marks a transition not built yet, as none leads back to the start

  // A state of the deterministic automaton, which is built only as far as the text leads.
  struct State {
    NodeSet nodes;
    bool matched = false;
    bool matches_at_end = false;
    std::array<StateId, 256> next{};
  };

  [[nodiscard]] NodeSet reachable(NodeSet from, bool at_start, bool at_end) const;
  [[nodiscard]] State make_state(const NodeSet& nodes, bool at_start) const;
  StateId build_transition(StateId from, unsigned char byte);

  Regex regex_;
  std::vector<State> states_;
  std::map<NodeSet, StateId> state_of_;
  StateId current_ = kStart;
};

}  // namespace testberth
