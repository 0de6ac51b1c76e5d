#include "base/regex_nfa.h"

#include <bit>
#include <utility>

namespace testberth {
namespace {

constexpr size_t kWordBits = 64;

// The jumps of a pattern can be quadratic in its length. Past this cost, in nodes visited and bits stored, those not
// yet learned are found by one walk for each byte, which is linear.
constexpr size_t kMostLearningCost = size_t{1} << 24U;

std::uint64_t bit_of(size_t position) {
  return std::uint64_t{1} << (position % kWordBits);
}

size_t lowest_position(size_t word, std::uint64_t bits) {
  return word * kWordBits + static_cast<size_t>(std::countr_zero(bits));
}

// Clears its bit, and says whether that was set.
bool take_position(RegexNfa::Positions& positions, size_t position) {
  std::uint64_t& word = positions[position / kWordBits];
  return (std::exchange(word, word & ~bit_of(position)) & bit_of(position)) != 0;
}

}  // namespace

RegexNfa::RegexNfa(Regex regex) : regex_(std::move(regex)), last_visit_(regex_.nodes.size()) {
  for (const Regex::Node& node : regex_.nodes) {
    position_of_.push_back(node_of_.size());
    if (node.op != Regex::Op::kSplit && node.op != Regex::Op::kTextStart) node_of_.push_back(position_of_.size() - 1);
  }
  find_classes();
  masks_.resize((node_of_.size() + kWordBits - 1) / kWordBits);
  accepting_.resize(class_count() * masks_.size());
  jumps_.resize(node_of_.size());
  for (size_t position = 0; position < node_of_.size(); ++position) describe(position);
  Positions restarts(masks_.size());
  add_closure({regex_.start}, restarts);
  for (size_t word = 0; word < masks_.size(); ++word) masks_[word].restarts = restarts[word];
}

void RegexNfa::find_classes() {
  std::bitset<256> edges;
  for (const Regex::Node& node : regex_.nodes) edges |= node.bytes ^ (node.bytes << 1U);
  for (size_t byte = 1; byte < class_of_.size(); ++byte)
    class_of_[byte] = static_cast<std::uint8_t>(class_of_[byte - 1] + (edges[byte] ? 1 : 0));
}

// The match is a position that takes any byte and leads to itself, so that nothing undoes it.
void RegexNfa::describe(size_t position) {
  const Regex::Node& node = node_at(position);
  const size_t word = position / kWordBits;
  Masks& masks = masks_[word];
  if (node.op == Regex::Op::kTextEnd) {
    masks.text_ends |= bit_of(position);
    return;
  }
  const bool is_match = node.op == Regex::Op::kMatch;
  if (is_match) {
    masks.loops |= bit_of(position);
  } else {
    (std::cmp_equal(node.next, node_of_[position + 1]) ? masks.shifts : masks.jumps) |= bit_of(position);
  }
  for (size_t byte = 0; byte < class_of_.size(); ++byte) {
    if (is_match || node.bytes[byte]) accepting_[class_of_[byte] * masks_.size() + word] |= bit_of(position);
  }
}

RegexNfa::Positions RegexNfa::start() {
  Positions positions(masks_.size());
  add_closure({regex_.start}, positions, true);
  return positions;
}

RegexNfa::Positions RegexNfa::after(Positions positions, std::string_view text) {
  const size_t words = masks_.size();
  Positions next(words);
  for (const char byte : text) {
    const std::uint64_t* accepting = &accepting_[class_of(byte) * words];
    std::uint64_t carry = 0;
    std::uint64_t jumping = 0;
    for (size_t word = 0; word < words; ++word) {
      const Masks& masks = masks_[word];
      const std::uint64_t taken = positions[word] & accepting[word];
      const std::uint64_t shifted = taken & masks.shifts;
      jumping |= taken & masks.jumps;
      next[word] = masks.restarts | (taken & masks.loops) | (shifted << 1U) | carry;
      carry = shifted >> (kWordBits - 1);
    }
    if (jumping != 0) take_jumps(positions, accepting, next);
    positions.swap(next);
  }
  return positions;
}

void RegexNfa::take_jumps(const Positions& from, const std::uint64_t* accepting, Positions& to) {
  std::vector<int> unlearned;
  for (size_t word = 0; word < masks_.size(); ++word) {
    for (std::uint64_t bits = from[word] & accepting[word] & masks_[word].jumps; bits != 0; bits &= bits - 1) {
      const size_t position = lowest_position(word, bits);
      for (const Jump& jump : jumps_[position]) to[jump.word] |= jump.bits;
      if (!jumps_[position].empty()) continue;
      unlearned.push_back(node_at(position).next);
      if (learning_cost_ < kMostLearningCost) learn_jumps(position);
    }
  }
  if (!unlearned.empty()) add_closure(std::move(unlearned), to);
}

void RegexNfa::learn_jumps(size_t position) {
  Positions targets(masks_.size());
  learning_cost_ += add_closure({node_at(position).next}, targets) + targets.size();
  Masks& masks = masks_[position / kWordBits];
  if (take_position(targets, position)) masks.loops |= bit_of(position);
  if (take_position(targets, position + 1)) masks.shifts |= bit_of(position);
  for (size_t word = 0; word < targets.size(); ++word) {
    if (targets[word] != 0) jumps_[position].push_back({word, targets[word]});
  }
  learning_cost_ += jumps_[position].size() * sizeof(Jump) * 8;
  if (jumps_[position].empty()) masks.jumps &= ~bit_of(position);
}

// The match is the last node.
bool RegexNfa::has_matched(const Positions& positions) const {
  return (positions.back() & bit_of(node_of_.size() - 1)) != 0;
}

bool RegexNfa::matches_at_end(const Positions& positions, bool is_text_empty) {
  std::vector<int> text_ends;
  for (size_t word = 0; word < masks_.size(); ++word) {
    for (std::uint64_t bits = positions[word] & masks_[word].text_ends; bits != 0; bits &= bits - 1)
      text_ends.push_back(node_at(lowest_position(word, bits)).next);
  }
  if (text_ends.empty()) return has_matched(positions);
  Positions at_end = positions;
  add_closure(std::move(text_ends), at_end, is_text_empty, true);
  return has_matched(at_end);
}

size_t RegexNfa::add_closure(std::vector<int> nodes, Positions& positions, bool at_start, bool at_end) {
  ++closures_;
  size_t visited = 0;
  while (!nodes.empty()) {
    const auto index = static_cast<size_t>(nodes.back());
    nodes.pop_back();
    if (std::exchange(last_visit_[index], closures_) == closures_) continue;
    ++visited;
    const Regex::Node& node = regex_.nodes[index];
    if (node.op == Regex::Op::kSplit || (node.op == Regex::Op::kTextStart && at_start) ||
        (node.op == Regex::Op::kTextEnd && at_end)) {
      nodes.push_back(node.next);
      if (node.other >= 0) nodes.push_back(node.other);
    } else if (node.op != Regex::Op::kTextStart) {
      positions[position_of_[index] / kWordBits] |= bit_of(position_of_[index]);
    }
  }
  return visited;
}

}  // namespace testberth
