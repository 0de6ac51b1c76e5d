#include "suite/toml_limits.h"

#include <algorithm>

namespace testberth::suite {
namespace {

constexpr int kMostKeyParts = 16;

// Of the string that `text` starts with, quotes included.
size_t toml_string_length(std::string_view text) {
  const char quote = text.front();
  const std::string_view delimiter = text.substr(0, text.starts_with(std::string(3, quote)) ? 3 : 1);
  size_t end = delimiter.size();
  while (end < text.size() && !text.substr(end).starts_with(delimiter))
    end += quote == '"' && text[end] == '\\' ? size_t{2} : size_t{1};
  // A multi-line string may end in quotes of its own.
  return std::min(delimiter.size() == 1 ? end + 1 : text.find_first_not_of(quote, end), text.size());
}

}  // namespace

Result<> check_dotted_keys(std::string_view toml, const std::string& file) {
  int parts = 1;
  for (std::string_view rest = toml; !rest.empty();) {
    const char c = rest.front();
    if (c == '\n' || c == '=' || c == ',') parts = 1;
    if (c == '.' && ++parts > kMostKeyParts) {
      const auto line = 1 + std::ranges::count(toml.substr(0, toml.size() - rest.size()), '\n');
      return fail("{}:{}: a key has more than {} parts", file, line, kMostKeyParts);
    }
    size_t length = 1;
    if (c == '"' || c == '\'') length = toml_string_length(rest);
    if (c == '#') length = std::min(rest.find('\n'), rest.size());
    rest.remove_prefix(length);
  }
  return {};
}

}  // namespace testberth::suite
