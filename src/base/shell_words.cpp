#include "base/shell_words.h"

#include <cctype>
#include <utility>

namespace testberth {

ShellWords shell_words(std::string_view text) {
  std::vector<std::string> words;
  char quote = 0;
  bool is_in_word = false;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    const bool separates = quote == 0 && std::isspace(static_cast<unsigned char>(c)) != 0;
    if (!std::exchange(is_in_word, !separates) && !separates) words.emplace_back();
    const std::string_view next = text.substr(at + 1, 1);
    const bool escapes = c == '\\' && !next.empty() &&
                         (quote == 0 || (quote == '"' && next.find_first_of("\"\\$`") != std::string_view::npos));
    if (escapes) {
      words.back() += text[++at];
    } else if (quote == 0 ? c == '\'' || c == '"' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else if (!separates) {
      words.back() += c;
    }
  }
  return {std::move(words), quote != 0};
}

}  // namespace testberth
