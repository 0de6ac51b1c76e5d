#include "explain/word_index.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <optional>

namespace testberth::explain {
namespace {

// Each word is filed under two overlapping parts, so that only every second byte of a line needs a look.
constexpr size_t kPartLength = WordIndex::kShortestWord - 1;
constexpr unsigned kFilterBits = 18;
constexpr unsigned kChainBits = 14;
constexpr size_t kMostSpellings = 24;

char lowered(char c) {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

// Of the part at `text`, in any letter case. Eight bytes are the fastest to read, where there are so many.
template <size_t Readable = kPartLength>
std::uint32_t hash_of_part(const char* text) {
  constexpr auto kIgnored =
      std::bit_cast<std::uint64_t>(std::to_array<unsigned char>({32, 32, 32, 32, 32, 32, 255, 255}));
  std::uint64_t bytes = 0;
  std::memcpy(&bytes, text, Readable);
  return static_cast<std::uint32_t>((bytes | kIgnored) * 0x9e3779b97f4a7c15U >> 32U);
}

std::uint32_t bit_of(std::uint32_t hash) {
  return hash >> (32 - kFilterBits);
}

std::uint32_t chain_of(std::uint32_t hash) {
  return hash >> (32 - kChainBits);
}

using Spellings = std::vector<std::string>;

size_t shortest_of(const Spellings& spellings) {
  size_t shortest = spellings.empty() ? 0 : spellings.front().size();
  for (const std::string& spelling : spellings) shortest = std::min(shortest, spelling.size());
  return shortest;
}

class WordFinder {
 public:
  explicit WordFinder(std::string_view pattern) : rest_(pattern) {}

  struct Found {
    std::optional<Spellings> whole;  // all that it can match, if that is a few fixed texts
    Spellings required;
  };

  Found alternatives() {
    Found all = sequence();
    while (take_if('|')) {
      const Found branch = sequence();
      if (!branch.whole) all.whole.reset();
      if (all.whole && branch.whole) all.whole->insert(all.whole->end(), branch.whole->begin(), branch.whole->end());
      all.required.insert(all.required.end(), branch.required.begin(), branch.required.end());
    }
    return all;
  }

 private:
  char take() {
    const char c = rest_.front();
    rest_.remove_prefix(1);
    return c;
  }
  bool take_if(char wanted) { return rest_.starts_with(wanted) && take() == wanted; }

  Found sequence() {
    Spellings run{""};
    Spellings best{""};
    bool is_whole = true;
    const auto consider = [&](const Spellings& spellings) {
      if (shortest_of(spellings) > shortest_of(best)) best = spellings;
    };
    while (!rest_.empty() && rest_.front() != '|' && rest_.front() != ')') {
      const Found part = repeated_atom();
      if (part.whole && part.whole->size() * run.size() <= kMostSpellings) {
        extend(run, *part.whole);
        continue;
      }
      consider(run);
      consider(part.required);
      run = part.whole.value_or(Spellings{""});
      is_whole = false;
    }
    consider(run);
    return {is_whole ? std::optional(run) : std::nullopt, best};
  }

  static void extend(Spellings& run, const Spellings& endings) {
    const size_t count = run.size();
    for (size_t ending = 1; ending < endings.size(); ++ending) {
      for (size_t i = 0; i < count; ++i) run.push_back(run[i] + endings[ending]);
    }
    for (size_t i = 0; i < count; ++i) run[i] += endings.front();
  }

  Found repeated_atom() {
    Found body = atom();
    if (take_if('*')) return {};
    if (take_if('+')) return {std::nullopt, body.required};
    if (!take_if('?')) return body;
    if (body.whole) body.whole->emplace_back();
    return {body.whole, {}};
  }

  Found atom() {
    if (take_if('.') || take_if('^') || take_if('$')) return {};
    if (take_if('(')) {
      Found inner = alternatives();
      take_if(')');
      return inner;
    }
    if (take_if('[')) {
      take_if('^');
      rest_.remove_prefix(rest_.find(']', 1) + 1);
      return {};
    }
    take_if('\\');
    return {Spellings{std::string(1, lowered(take()))}, {}};
  }

  std::string_view rest_;
};

}  // namespace

WordIndex::WordIndex(std::vector<Word> words)
    : words_(std::move(words)), chains_(size_t{1} << kChainBits), filter_((size_t{1} << kFilterBits) / 64) {
  // A part that many words have, such as "memory", is also in many lines. So each word is filed under its rarest.
  std::vector<std::uint16_t> uses(size_t{1} << 16U);
  const auto uses_of = [&](const char* part) -> std::uint16_t& { return uses[hash_of_part(part) >> 16U]; };
  for (const Word& word : words_) {
    for (size_t at = 0; at + kPartLength <= word.text.size(); ++at) ++uses_of(&word.text[at]);
  }
  for (std::uint32_t word = 0; word < words_.size(); ++word) {
    const std::string& text = words_[word].text;
    const auto cost = [&](size_t at) { return uses_of(&text[at]) + uses_of(&text[at + 1]); };
    std::uint32_t rarest = 0;
    for (std::uint32_t at = 1; at + kShortestWord <= text.size(); ++at) {
      if (cost(at) < cost(rarest)) rarest = at;
    }
    for (const std::uint32_t at : {rarest, rarest + 1}) {
      const std::uint32_t hash = hash_of_part(&text[at]);
      filter_[bit_of(hash) / 64] |= std::uint64_t{1} << bit_of(hash) % 64;
      std::uint32_t& chain = chains_[chain_of(hash)];
      parts_.push_back({.hash = hash, .word = word, .offset = at, .next = chain});
      chain = static_cast<std::uint32_t>(parts_.size() - 1);
    }
  }
}

void WordIndex::find(std::string_view line, std::vector<Hit>& hits) const {
  const std::uint64_t* filter = filter_.data();
  const auto look_up = [&](size_t at, std::uint32_t hash) {
    if ((filter[bit_of(hash) / 64] >> bit_of(hash) % 64 & 1U) != 0) [[unlikely]]
      confirm(line, at, hash, hits);
  };
  size_t at = 0;
  for (; at + 14 <= line.size(); at += 8) {
#pragma GCC unroll 4
    for (size_t step = 0; step < 8; step += 2) look_up(at + step, hash_of_part<8>(&line[at + step]));
  }
  for (; at + 8 <= line.size(); at += 2) look_up(at, hash_of_part<8>(&line[at]));
  if (at + kPartLength <= line.size()) look_up(at, hash_of_part(&line[at]));
}

void WordIndex::confirm(std::string_view line, size_t at, std::uint32_t hash, std::vector<Hit>& hits) const {
  for (std::uint32_t index = chains_[chain_of(hash)]; index != 0; index = parts_[index].next) {
    const Part& part = parts_[index];
    if (part.hash != hash || at < part.offset) continue;
    const Word& word = words_[part.word];
    if (std::ranges::equal(line.substr(at - part.offset, word.text.size()), word.text, {},
                           [](char c) { return lowered(c); }))
      hits.push_back({word.owner, at - part.offset});
  }
}

std::vector<std::string> required_words(std::string_view pattern) {
  Spellings words = WordFinder(pattern).alternatives().required;
  if (shortest_of(words) < WordIndex::kShortestWord) words.clear();
  return words;
}

}  // namespace testberth::explain
