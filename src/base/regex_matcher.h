#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

#include "base/regex_nfa.h"

namespace testberth {

// Searches a text that arrives in pieces, in bounded memory and linear time. RE2 and std::regex need the whole text
// at once, which would make a verdict depend on a log that a full disk can cut short.
//
// It is a lazy DFA, which caches the NFA's steps. While that cache thrashes, the NFA runs by itself.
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
  using StateId = std::uint16_t;
  static constexpr StateId kStart = 0;  // also marks a transition not built yet, as none leads back to the start

  struct State {
    RegexNfa::Positions positions;
    bool matched = false;
    bool matches_at_end = false;
  };

  // Each returns how many bytes it took.
  size_t follow_cache(std::string_view text);
  size_t bypass_cache(std::string_view text);

  void build_transition(char byte);
  void add_state(RegexNfa::Positions positions);
  void drop_states();

  // Returns false if it had to drop the other states.
  bool move_to(RegexNfa::Positions positions);

  RegexNfa nfa_;
  std::vector<State> states_;
  std::vector<StateId> transitions_;  // by state, then by class of byte
  std::map<RegexNfa::Positions, StateId> state_of_;
  size_t most_states_ = 0;
  StateId current_ = kStart;
  size_t hits_ = 0;  // counted, like the misses, since the states were last dropped
  size_t misses_ = 0;
  size_t bytes_to_bypass_ = 0;
};

}  // namespace testberth
