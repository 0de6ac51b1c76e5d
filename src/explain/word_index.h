// Tells which of many patterns could match a line. Running each pattern's automaton on each line of a log would be
// hundreds of times slower, and one automaton for them all would take too long to build.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace testberth::explain {

class WordIndex {
 public:
  static constexpr size_t kShortestWord = 7;

  struct Word {
    std::string text;  // in lower case
    size_t owner = 0;
  };
  struct Hit {
    size_t owner = 0;
    size_t offset = 0;
    auto operator<=>(const Hit&) const = default;
  };

  explicit WordIndex(std::vector<Word> words);

  // Adds the words that are in `line`, in any letter case, to `hits`.
  void find(std::string_view line, std::vector<Hit>& hits) const;

 private:
  // A few bytes of a word, in a chain of those with similar hashes.
  struct Part {
    std::uint32_t hash = 0;
    std::uint32_t word = 0;
    std::uint32_t offset = 0;
    std::uint32_t next = 0;
  };

  void confirm(std::string_view line, size_t at, std::uint32_t hash, std::vector<Hit>& hits) const;

  std::vector<Word> words_;
  std::vector<Part> parts_{1};  // 0 ends a chain
  std::vector<std::uint32_t> chains_;
  std::vector<std::uint64_t> filter_;  // a bit for each hash, to fit the processor's first cache
};

// Words of which every match of a valid pattern contains one. Empty if it has none that are long enough.
std::vector<std::string> required_words(std::string_view pattern);

}  // namespace testberth::explain
