#include "base/regex_matcher.h"

#include <algorithm>
#include <utility>

namespace testberth {
namespace {

constexpr size_t kCacheBytes = size_t{8} << 20U;
constexpr size_t kMostStates = 8192;
constexpr size_t kFewestStates = 64;

// A miss costs about as much as this many steps of the NFA.
constexpr size_t kCostOfAMiss = 64;

}  // namespace

RegexMatcher::RegexMatcher(Regex regex) : nfa_(std::move(regex)) {
  add_state(nfa_.start());
  const size_t state_bytes =
      2 * states_[kStart].positions.size() * sizeof(std::uint64_t) + nfa_.class_count() * sizeof(StateId);
  most_states_ = std::clamp(kCacheBytes / state_bytes, kFewestStates, kMostStates);
}

void RegexMatcher::feed(std::string_view piece) {
  while (!piece.empty() && !matched())
    piece.remove_prefix(bytes_to_bypass_ > 0 ? bypass_cache(piece) : follow_cache(piece));
}

bool RegexMatcher::search(std::string_view text) {
  current_ = kStart;
  feed(text);
  return matches_at_end();
}

size_t RegexMatcher::follow_cache(std::string_view text) {
  const size_t classes = nfa_.class_count();
  StateId state = current_;
  size_t taken = 0;
  for (; taken < text.size(); ++taken) {
    const StateId next = transitions_[state * classes + nfa_.class_of(text[taken])];
    if (next == kStart) break;
    state = next;
  }
  current_ = state;
  hits_ += taken;
  if (taken == text.size() || matched()) return taken;  // no transition is ever built from a match
  build_transition(text[taken]);
  return taken + 1;
}

size_t RegexMatcher::bypass_cache(std::string_view text) {
  text = text.substr(0, bytes_to_bypass_);
  bytes_to_bypass_ -= text.size();
  move_to(nfa_.after(states_[current_].positions, text));
  return text.size();
}

void RegexMatcher::build_transition(char byte) {
  ++misses_;
  const size_t transition = current_ * nfa_.class_count() + nfa_.class_of(byte);
  if (move_to(nfa_.after(states_[current_].positions, {&byte, 1}))) transitions_[transition] = current_;
}

bool RegexMatcher::move_to(RegexNfa::Positions positions) {
  const bool is_full = states_.size() >= most_states_;
  if (is_full) drop_states();
  const auto [entry, is_new] = state_of_.try_emplace(positions, static_cast<StateId>(states_.size()));
  if (is_new) add_state(std::move(positions));
  current_ = entry->second;
  return !is_full;
}

void RegexMatcher::add_state(RegexNfa::Positions positions) {
  const bool has_matched = nfa_.has_matched(positions);
  const bool would_match = nfa_.matches_at_end(positions, states_.empty());
  states_.push_back({std::move(positions), has_matched, would_match});
  transitions_.resize(states_.size() * nfa_.class_count());
}

// The text may change its nature, so a cache that did not pay is tried again, once that adds only an eighth to the
// time.
void RegexMatcher::drop_states() {
  if (hits_ < misses_ * kCostOfAMiss) bytes_to_bypass_ += 8 * misses_ * kCostOfAMiss;
  hits_ = misses_ = 0;
  states_.resize(1);
  transitions_.assign(nfa_.class_count(), kStart);
  state_of_.clear();
}

}  // namespace testberth
