#include "base/shell_words.h"

#include <cctype>
#include <utility>

namespace testberth {

namespace {

bool is_escaped(char c, char quote, Quoting quoting) {
  return quote == 0 ||
         (quoting == Quoting::kShell && quote == '"' && std::string_view("\"\\$`").find(c) != std::string_view::npos);
}

}  // namespace

ShellWords shell_words(std::string_view text, Quoting quoting) {
  std::vector<std::string> words;
  char quote = 0;
  bool is_in_word = false;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    const bool separates = quote == 0 && std::isspace(static_cast<unsigned char>(c)) != 0;
    const bool begins_word = !std::exchange(is_in_word, !separates) && !separates;
    if (begins_word) words.emplace_back();
    if (c == '\\' && at + 1 < text.size() && is_escaped(text[at + 1], quote, quoting)) {
      words.back() += text[++at];
    } else if (quote != 0 && c == quote) {
      quote = 0;
      is_in_word = quoting == Quoting::kShell;
    } else if (quote == 0 && (c == '\'' || c == '"') && (begins_word || quoting == Quoting::kShell)) {
      quote = c;
    } else if (!separates) {
      words.back() += c;
    }
  }
  return {std::move(words), quote != 0};
}

}  // namespace testberth
