#include "base/shell_words.h"

#include <algorithm>
#include <cctype>
#include <utility>

namespace testberth {

namespace {

bool is_escaped(char c, char quote, Quoting quoting) {
  return quote == 0 ||
         (quoting == Quoting::kShell && quote == '"' && std::string_view("\"\\$`").find(c) != std::string_view::npos);
}

ShellWords microsofts_words(std::string_view text) {
  ShellWords split;
  bool is_in_word = false;
  for (size_t at = 0; at < text.size(); ++at) {
    const bool separates = !split.has_open_quote && std::isspace(static_cast<unsigned char>(text[at])) != 0;
    if (!std::exchange(is_in_word, !separates) && !separates) split.words.emplace_back();
    if (separates) continue;
    const size_t backslashes = std::min(text.find_first_not_of('\\', at), text.size()) - at;
    if (!text.substr(at + backslashes).starts_with('"')) {
      split.words.back() += text.substr(at, std::max<size_t>(backslashes, 1));
      at += std::max<size_t>(backslashes, 1) - 1;
      continue;
    }
    split.words.back().append(backslashes / 2, '\\');
    at += backslashes;
    if (backslashes % 2 == 1) {
      split.words.back() += '"';
    } else {
      split.has_open_quote = !split.has_open_quote;
    }
  }
  return split;
}

// ctest takes every backslash for itself in a line that begins with a drive or a share.
bool begins_with_windows_path(std::string_view text) {
  if (text.starts_with('"') || text.starts_with('\'')) text.remove_prefix(1);
  return text.starts_with("\\\\") || (text.size() > 2 && text[0] != '/' && text.substr(1, 2) == ":\\");
}

}  // namespace

ShellWords shell_words(std::string_view text, Quoting quoting) {
  if (quoting == Quoting::kMicrosoft) return microsofts_words(text);
  const bool has_escapes = quoting != Quoting::kCtest || !begins_with_windows_path(text);
  std::vector<std::string> words;
  char quote = 0;
  bool is_in_word = false;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    const bool separates = quote == 0 && std::isspace(static_cast<unsigned char>(c)) != 0;
    const bool begins_word = !std::exchange(is_in_word, !separates) && !separates;
    if (begins_word) words.emplace_back();
    if (has_escapes && c == '\\' && at + 1 < text.size() && is_escaped(text[at + 1], quote, quoting)) {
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
