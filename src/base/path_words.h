#pragma once

#include <cctype>
#include <filesystem>
#include <string_view>
#include <vector>

#include "base/text.h"

namespace testberth {

// The parts of a message or a command that could each be a file's path, if that has no space in it.
inline std::vector<std::string_view> path_words(std::string_view text) {
  constexpr bool kHasDrives = std::filesystem::path::preferred_separator == '\\';
  constexpr std::string_view kBetween = std::string_view("\\ \t\r\n\"'`:;,=()[]{}<>|&*?$!").substr(kHasDrives ? 1 : 0);
  constexpr std::string_view kOpens = "\u2018";
  constexpr std::string_view kCloses = "\u2019";
  std::vector<std::string_view> words;
  for (size_t begin = 0; (begin = text.find_first_not_of(kBetween, begin)) != std::string_view::npos;) {
    const bool has_drive = kHasDrives && std::isalpha(static_cast<unsigned char>(text[begin])) != 0 &&
                           (text.substr(begin + 1, 2) == ":/" || text.substr(begin + 1, 2) == ":\\");
    std::string_view word = text.substr(begin, text.find_first_of(kBetween, begin + (has_drive ? 2 : 0)) - begin);
    begin += word.size();
    // GNU's tools put a name in these quotes.
    if (word.starts_with(kOpens)) word = word.substr(kOpens.size(), word.find(kCloses) - kOpens.size());
    while (word.ends_with('.') || word.ends_with('/')) word.remove_suffix(1);
    // There a name is Unicode, and other bytes cannot even be made into a path.
    if (!word.empty() && (!kHasDrives || printable(word) == word)) words.push_back(word);
  }
  return words;
}

}  // namespace testberth
