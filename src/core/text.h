#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace testberth {

std::string_view trim(std::string_view text);
std::string to_lower(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);  // without the empty parts
std::string join(const std::vector<std::string>& items, std::string_view separator);

// The whole of `text`, less surrounding space, as a decimal integer.
std::optional<std::int64_t> parse_integer(std::string_view text);

// The trimmed rest of the first line of `text` that starts with `prefix`.
std::optional<std::string_view> value_after(std::string_view text, std::string_view prefix);

// The number that comes first in that rest, as in "MemTotal:  512 kB".
std::optional<std::int64_t> number_after(std::string_view text, std::string_view prefix);

// Drops a leading byte-order mark and the CR of each CRLF.
std::string without_bom_and_crlf(std::string_view text);

// Replaces control characters and invalid UTF-8, so that the text cannot steer a terminal.
std::string printable(std::string_view text);

// "1 test", "2 tests".
std::string count_of(size_t count, std::string_view noun);

}  // namespace testberth
