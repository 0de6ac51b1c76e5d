#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace testberth {

std::string_view trim(std::string_view text);
std::string to_lower(std::string_view text);
std::string to_upper(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);  // without the empty parts
std::string join(const std::vector<std::string>& items, std::string_view separator);

// "a, b and 3 more".
std::string some_of(std::vector<std::string> names, size_t most_named = 4);

// Adds an item to a list that may be empty.
std::string appended(const std::string& list, std::string_view separator, const std::string& item);

// "; did you mean X?" for the nearest of `names`, or "" if none is near.
std::string suggestion(std::string_view given, const std::vector<std::string_view>& names);

// The whole of `text`, less surrounding space, as a decimal integer.
std::optional<std::int64_t> parse_integer(std::string_view text);

// Empty text, or anything but hex digits after an optional 0x, is none.
std::optional<std::uint64_t> parse_hex(std::string_view text);

// The trimmed rest of the first line of `text` that starts with `prefix`.
std::optional<std::string_view> value_after(std::string_view text, std::string_view prefix);

// The number that comes first in that rest, as in "MemTotal:  512 kB".
std::optional<std::int64_t> number_after(std::string_view text, std::string_view prefix);

// Drops a leading byte-order mark and the CR of each CRLF.
std::string without_bom_and_crlf(std::string_view text);

// By its first line.
bool has_crlf_line_ends(std::string_view text);

constexpr bool continues_a_character(char byte) {
  return (static_cast<unsigned char>(byte) & 0xc0U) == 0x80;
}

// The length of the printable UTF-8 character that starts `text`, or 0.
size_t printable_length(std::string_view text);

// Replaces control characters and invalid UTF-8, so that the text cannot steer a terminal.
std::string printable(std::string_view text);

// "1 test", "2 tests".
std::string count_of(size_t count, std::string_view noun);

// 16 hex digits that are the same in every build. No defence against forgery.
std::string digest_of(std::string_view text);

}  // namespace testberth
