#include "base/units.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include "base/text.h"

namespace testberth {
namespace {

constexpr double kLargestSize = 0x1p60;

// Takes a plain decimal number, with no sign or exponent, off the front of `text`.
std::optional<double> take_number(std::string_view& text) {
  const size_t length = std::min(text.find_first_not_of("0123456789."), text.size());
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + length, value, std::chars_format::fixed);
  if (error != std::errc() || end != text.data() + length) return std::nullopt;
  text = trim(text.substr(length));
  return value;
}

std::optional<double> bytes_in_unit(std::string_view unit) {
  if (unit == "b") return 1;
  const size_t power = std::string_view("kmgt").find(unit.front());
  const std::string_view suffix = unit.substr(1);
  if (power == std::string_view::npos) return std::nullopt;
  if (!suffix.empty() && suffix != "b" && suffix != "i" && suffix != "ib") return std::nullopt;
  return std::pow(1024.0, static_cast<double>(power + 1));
}

std::optional<Seconds> seconds_in_unit(std::string_view unit) {
  if (unit == "ms") return 0.001;
  if (unit == "s") return 1;
  if (unit == "m" || unit == "min") return 60;
  if (unit == "h") return 3600;
  return std::nullopt;
}

}  // namespace

Bytes SizeSpec::of(Bytes capacity) const {
  return static_cast<Bytes>(is_share ? value * static_cast<double>(capacity) : value);
}

Result<SizeSpec> parse_size(std::string_view text) {
  const std::string lowered = to_lower(trim(text));
  std::string_view unit = lowered;
  const auto number = take_number(unit);
  if (!number) return fail("'{}' is not a size; write one like 512M, 6GiB or 25%", text);
  if (unit.empty()) return fail("'{0}' needs a unit; write {0}MiB, {0}GiB or a share like 25%", trim(text));
  if (unit == "%") {
    if (*number > 100) return fail("'{}' is more than 100%", text);
    return SizeSpec{*number / 100, true};
  }
  const auto scale = bytes_in_unit(unit);
  if (!scale) return fail("'{}' has an unknown unit; use K, M, G, T or %", text);
  if (*number * *scale > kLargestSize) return fail("'{}' is too large", text);
  return SizeSpec{*number * *scale, false};
}

Result<Seconds> parse_duration(std::string_view text) {
  const std::string lowered = to_lower(trim(text));
  std::string_view rest = lowered;
  Seconds total = 0;
  bool first = true;
  do {
    const auto number = take_number(rest);
    const std::string_view unit = rest.substr(0, rest.find_first_of("0123456789."));
    rest.remove_prefix(unit.size());
    const auto scale = unit.empty() && first ? 1.0 : seconds_in_unit(trim(unit));
    if (!number || !scale) return fail("'{}' is not a time; write one like 90, 90s or 1h30m", text);
    total += *number * *scale;
    first = false;
  } while (!rest.empty());
  return total;
}

std::string format_size(Bytes bytes) {
  const auto in = [bytes](Bytes unit) { return static_cast<double>(bytes) / static_cast<double>(unit); };
  if (bytes < kKiB) return fmt::format("{} B", bytes);
  if (in(kKiB) < 1023.5) return fmt::format("{:.0f} KiB", in(kKiB));
  if (in(kMiB) < 1023.5) return fmt::format("{:.0f} MiB", in(kMiB));
  return fmt::format("{:.1f} GiB", in(kGiB));
}

std::string format_duration(Seconds seconds) {
  if (seconds < 9.95) return fmt::format("{:.1f}s", seconds);
  const long long whole = std::llround(seconds);
  if (whole < 60) return fmt::format("{}s", whole);
  if (whole < 3600) return fmt::format("{}m{:02}s", whole / 60, whole % 60);
  return fmt::format("{}h{:02}m", whole / 3600, whole / 60 % 60);
}

}  // namespace testberth
