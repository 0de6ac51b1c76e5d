#include "core/regex_matcher.h"

#include <algorithm>
#include <utility>

namespace testberth {
namespace {

constexpr size_t kMostStates = 2048;  // about 1 MiB; past it the states are dropped and built again

}  // namespace

RegexMatcher::RegexMatcher(Regex regex) : regex_(std::move(regex)) {
  states_.push_back(make_state(reachable({regex_.start}, true, false), true));
}

void RegexMatcher::feed(std::string_view piece) {
  StateId state = current_;
  for (const char c : piece) {
    if (states_[state].matched) break;
    const auto byte = static_cast<unsigned char>(c);
    const StateId next = states_[state].next[byte];
    state = next != kStart ? next : build_transition(state, byte);
  }
  current_ = state;
}

bool RegexMatcher::search(std::string_view text) {
  current_ = kStart;
  feed(text);
  return matches_at_end();
}

RegexMatcher::NodeSet RegexMatcher::reachable(NodeSet from, bool at_start, bool at_end) const {
  std::vector<bool> seen(regex_.nodes.size());
  NodeSet resting;
  while (!from.empty()) {
    const int index = from.back();
    from.pop_back();
    if (index < 0 || seen[static_cast<size_t>(index)]) continue;
    seen[static_cast<size_t>(index)] = true;
    const Regex::Node& node = regex_.nodes[static_cast<size_t>(index)];
    if (node.op == Regex::Op::kSplit || (node.op == Regex::Op::kTextStart && at_start) ||
        (node.op == Regex::Op::kTextEnd && at_end)) {
      from.insert(from.end(), {node.next, node.other});
    } else {
      resting.push_back(index);
    }
  }
  std::ranges::sort(resting);
  return resting;
}

RegexMatcher::State RegexMatcher::make_state(const NodeSet& nodes, bool at_start) const {
  const auto is_match = [this](int index) { return regex_.nodes[static_cast<size_t>(index)].op == Regex::Op::kMatch; };
  return {.nodes = nodes,
          .matched = std::ranges::any_of(nodes, is_match),
          .matches_at_end = std::ranges::any_of(reachable(nodes, at_start, true), is_match)};
}

RegexMatcher::StateId RegexMatcher::build_transition(StateId from, unsigned char byte) {
  NodeSet moved{regex_.start};  // a match may begin at any byte
  for (const int index : states_[from].nodes) {
    const Regex::Node& node = regex_.nodes[static_cast<size_t>(index)];
    if (node.bytes[byte]) moved.push_back(node.next);
  }
  const bool full = states_.size() >= kMostStates;
  if (full) {
    states_.resize(1);
    states_[kStart].next = {};
    state_of_.clear();
  }
  const auto [entry, is_new] =
      state_of_.try_emplace(reachable(std::move(moved), false, false), static_cast<StateId>(states_.size()));
  if (is_new) states_.push_back(make_state(entry->first, false));
  if (!full) states_[from].next[byte] = entry->second;
  return entry->second;
}

}  // namespace testberth
