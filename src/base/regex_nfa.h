#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "base/regex.h"

namespace testberth {

// A bit-parallel NFA. Each node at which a thread can wait between two bytes is a position, and has one bit. Most
// positions lead only to themselves or to the next, so a mask and a shift move 64 of them at once.
class RegexNfa {
 public:
  using Positions = std::vector<std::uint64_t>;

  explicit RegexNfa(Regex regex);

  // Bytes of one class are alike to the pattern.
  [[nodiscard]] size_t class_count() const { return size_t{class_of_.back()} + 1; }
  [[nodiscard]] size_t class_of(char byte) const { return class_of_[static_cast<unsigned char>(byte)]; }

  // Before the text's first byte.
  Positions start();
  Positions after(Positions positions, std::string_view text);

  [[nodiscard]] bool has_matched(const Positions& positions) const;
  bool matches_at_end(const Positions& positions, bool is_text_empty);

 private:
  struct Jump {
    size_t word;
    std::uint64_t bits;
  };

  // For 64 positions.
  struct Masks {
    std::uint64_t restarts = 0;   // where a match that begins at the next byte waits
    std::uint64_t shifts = 0;     // they lead to the next position
    std::uint64_t loops = 0;      // they lead to themselves
    std::uint64_t jumps = 0;      // they lead elsewhere too, or it is not known yet where
    std::uint64_t text_ends = 0;  // they are a `$`
  };

  void find_classes();
  void describe(size_t position);
  void take_jumps(const Positions& from, const std::uint64_t* accepting, Positions& to);
  void learn_jumps(size_t position);
  [[nodiscard]] const Regex::Node& node_at(size_t position) const { return regex_.nodes[node_of_[position]]; }

  // Adds the positions that `nodes` lead to without taking a byte, and returns how many nodes that visited.
  size_t add_closure(std::vector<int> nodes, Positions& positions, bool at_start = false, bool at_end = false);

  Regex regex_;
  std::array<std::uint8_t, 256> class_of_{};
  std::vector<size_t> node_of_;      // by position
  std::vector<size_t> position_of_;  // by node
  std::vector<Masks> masks_;
  std::vector<std::uint64_t> accepting_;  // for each class, the positions that take its bytes
  std::vector<std::vector<Jump>> jumps_;  // by position; empty until they are learned
  size_t learning_cost_ = 0;
  std::vector<size_t> last_visit_;  // by node, the number of the closure
  size_t closures_ = 0;
};

}  // namespace testberth
