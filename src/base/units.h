#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

#include "base/error.h"

namespace testberth {

using Bytes = std::int64_t;  // signed, since room may be overdrawn
using Seconds = double;

constexpr Bytes kKiB = 1024;
constexpr Bytes kMiB = 1024 * kKiB;
constexpr Bytes kGiB = 1024 * kMiB;
constexpr Seconds kNever = std::numeric_limits<Seconds>::infinity();

// A size as the user typed it: an amount, or a share of a capacity that is not known yet.
struct SizeSpec {
  double value = 1.0;
  bool is_share = true;

  [[nodiscard]] Bytes of(Bytes capacity) const;
};

// "512M", "6GiB", "1.5 gb" (all powers of 1024) or "25%".
Result<SizeSpec> parse_size(std::string_view text);

// "90", "0.5", "90s", "250ms" or "1h30m".
Result<Seconds> parse_duration(std::string_view text);

// "600 MiB", "5.9 GiB".
std::string format_size(Bytes bytes);

// "0.4s", "12s", "3m05s", "1h30m".
std::string format_duration(Seconds seconds);

}  // namespace testberth
