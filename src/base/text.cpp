#include "base/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

namespace testberth {
namespace {

// Edits of one character, or swaps of two, that turn one into the other.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::vector<size_t>> table(a.size() + 1, std::vector<size_t>(b.size() + 1));
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t k = 0; k <= b.size(); ++k) {
      size_t& edits = table[i][k] = i + k;
      if (i == 0 || k == 0) continue;
      edits =
          std::min({table[i - 1][k] + 1, table[i][k - 1] + 1, table[i - 1][k - 1] + (a[i - 1] == b[k - 1] ? 0 : 1)});
      if (i > 1 && k > 1 && a[i - 1] == b[k - 2] && a[i - 2] == b[k - 1])
        edits = std::min(edits, table[i - 2][k - 2] + 1);
    }
  }
  return table.back().back();
}

}  // namespace

size_t printable_length(std::string_view text) {
  const auto byte = [text](size_t i) { return static_cast<unsigned char>(text[i]); };
  const unsigned lead = byte(0);
  if (lead < 0x80) return lead >= 0x20 && lead != 0x7f ? 1 : 0;
  if (lead < 0xc2 || lead > 0xf4) return 0;
  const size_t length = size_t{2} + (lead >= 0xe0 ? 1 : 0) + (lead >= 0xf0 ? 1 : 0);
  if (text.size() < length) return 0;
  unsigned code = lead & (0x7fU >> length);
  for (size_t i = 1; i < length; ++i) {
    if ((byte(i) & 0xc0U) != 0x80) return 0;
    code = code << 6U | (byte(i) & 0x3fU);
  }
  const unsigned smallest = length == 2 ? 0xa0 : length == 3 ? 0x800 : 0x10000;  // below 0xa0 are more controls
  const bool is_no_character =
      (code >= 0xd800 && code <= 0xdfff) || code == 0xfffe || code == 0xffff || code > 0x10ffff;
  return code < smallest || is_no_character ? 0 : length;
}

std::string to_upper(std::string_view text) {
  std::string raised(text);
  for (char& c : raised) {
    if (c >= 'a' && c <= 'z') c = static_cast<char>(c - 'a' + 'A');
  }
  return raised;
}

std::string appended(const std::string& list, std::string_view separator, const std::string& item) {
  return list.empty() ? item : list + std::string(separator) + item;
}

std::string suggestion(std::string_view given, const std::vector<std::string_view>& names) {
  constexpr size_t kLongest = 100;
  const std::string lowered = to_lower(given.substr(0, kLongest));
  std::string_view nearest;
  size_t fewest = lowered.size() / 3 + 1;
  for (const std::string_view name : names) {
    const size_t edits = edit_distance(lowered, to_lower(name.substr(0, kLongest)));
    if (edits >= fewest) continue;
    fewest = edits;
    nearest = name;
  }
  constexpr size_t kShortestPart = 5;
  const auto has_it = [&](std::string_view name) { return name.find(given) != std::string_view::npos; };
  if (nearest.empty() && given.size() >= kShortestPart && std::ranges::count_if(names, has_it) == 1)
    nearest = *std::ranges::find_if(names, has_it);
  return nearest.empty() || nearest == given ? "" : fmt::format("; did you mean {}?", nearest);
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string to_lower(std::string_view text) {
  std::string lowered(text);
  for (char& c : lowered) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lowered;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    const size_t end = std::min(text.find(separator), text.size());
    if (end > 0) parts.push_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return parts;
}

std::string join(const std::vector<std::string>& items, std::string_view separator) {
  return fmt::to_string(fmt::join(items, separator));
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  text = trim(text);
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::optional<std::uint64_t> parse_hex(std::string_view text) {
  text = trim(text);
  if (text.starts_with("0x")) text.remove_prefix(2);
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, 16);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

std::optional<std::string_view> value_after(std::string_view text, std::string_view prefix) {
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with(prefix)) return trim(line.substr(prefix.size()));
  }
  return std::nullopt;
}

std::optional<std::int64_t> number_after(std::string_view text, std::string_view prefix) {
  const std::string_view value = value_after(text, prefix).value_or("");
  return parse_integer(value.substr(0, value.find(' ')));
}

std::string without_bom_and_crlf(std::string_view text) {
  constexpr std::string_view kBom = "\xEF\xBB\xBF";
  if (text.starts_with(kBom)) text.remove_prefix(kBom.size());
  std::string clean;
  clean.reserve(text.size());
  for (size_t crlf = text.find("\r\n"); crlf != std::string_view::npos; crlf = text.find("\r\n")) {
    clean += text.substr(0, crlf);
    text.remove_prefix(crlf + 1);
  }
  return clean += text;
}

bool has_crlf_line_ends(std::string_view text) {
  return text.substr(0, text.find('\n')).ends_with('\r');
}

std::string printable(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const size_t length = printable_length(text);
    safe += length > 0 ? text.substr(0, length) : "?";
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return safe;
}

std::string count_of(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string some_of(std::vector<std::string> names, size_t most_named) {
  if (names.size() <= most_named) return join(names, ", ");
  const size_t unnamed = names.size() - most_named;
  names.resize(most_named);
  return fmt::format("{} and {} more", join(names, ", "), unnamed);
}

std::string digest_of(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;  // FNV-1a
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  return fmt::format("{:016x}", hash);
}

}  // namespace testberth
