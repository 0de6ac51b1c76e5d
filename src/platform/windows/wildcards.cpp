#include <optional>

#include "platform/files.h"
#include "platform/windows/win32.h"

namespace testberth::platform {
namespace {

wchar_t take_literal(std::wstring_view& pattern) {
  if (pattern.size() > 1 && pattern.front() == L'\\') pattern.remove_prefix(1);
  const wchar_t c = pattern.front();
  pattern.remove_prefix(1);
  return c;
}

// Takes "[a-z]" off the pattern. None if it is not closed, and then its bracket is a plain one.
std::optional<bool> take_set(std::wstring_view& pattern, wchar_t c) {
  std::wstring_view rest = pattern.substr(1);
  const bool is_negated = rest.starts_with(L'!') || rest.starts_with(L'^');
  if (is_negated) rest.remove_prefix(1);
  bool has_it = false;
  while (!rest.empty()) {
    const wchar_t low = take_literal(rest);
    const bool is_range = rest.size() > 1 && rest[0] == L'-' && rest[1] != L']';
    if (is_range) rest.remove_prefix(1);
    const wchar_t high = is_range ? take_literal(rest) : low;
    has_it |= low <= c && c <= high;
    if (!rest.starts_with(L']')) continue;
    pattern = rest.substr(1);
    return has_it != is_negated;
  }
  return std::nullopt;
}

bool take_match(std::wstring_view& pattern, wchar_t c) {
  if (pattern.empty()) return false;
  if (const auto in_set = pattern.front() == L'[' ? take_set(pattern, c) : std::nullopt) return *in_set;
  const bool is_any = pattern.front() == L'?';
  return take_literal(pattern) == c || is_any;
}

}  // namespace

// By the Unix shell's rules and not by Windows', so that one settings file means the same on both.
bool matches_wildcards(const std::string& pattern, const std::string& name) {
  const std::wstring whole = widen(pattern);
  const std::wstring text = widen(name);
  std::wstring_view rest = whole;
  std::optional<std::wstring_view> after_star;
  for (size_t at = 0, star_ends = 0; at < text.size();) {
    if (rest.starts_with(L'*')) {
      after_star = rest = rest.substr(1);
      star_ends = at;
    } else if (take_match(rest, text[at])) {
      ++at;
    } else if (after_star) {
      rest = *after_star;
      at = ++star_ends;
    } else {
      return false;
    }
  }
  return rest.find_first_not_of(L'*') == std::wstring_view::npos;
}

}  // namespace testberth::platform
