#include "cli/flag_values.h"

#include <sched.h>

#include <ctime>

namespace testberth::cli {

Result<int> parse_count(const std::string& text) {
  const std::int64_t count = parse_integer(text).value_or(-1);
  if (count < 0) return fail("'{}' is not a number", text);
  return static_cast<int>(std::min<std::int64_t>(count, std::numeric_limits<int>::max()));
}

Result<int> parse_positive(const std::string& text) {
  auto count = parse_count(text);
  return count == 0 ? fail("0 leaves no room for any test") : count;
}

Result<int> parse_jobs(const std::string& text) {
  cpu_set_t cpus;
  if (text.empty()) return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? std::max(2, CPU_COUNT(&cpus)) : 2;
  TRY_LET(count, parse_count(text));
  return count == 0 ? kUnboundedJobs : std::min(count, kUnboundedJobs);
}

Result<SizeSpec> parse_limit(const std::string& text) {
  auto size = parse_size(text);
  return size && size->value == 0 ? fail("a limit of '{}' leaves no room for any test", text) : size;
}

Result<Bytes> parse_amount(const std::string& text) {
  TRY_LET(size, parse_size(text));
  if (size.is_share || size.of(0) < kKiB) return fail("'{}' is not an amount of 1KiB or more", text);
  return size.of(0);
}

Result<std::string> parse_path(const std::string& text) {
  if (text.empty()) return fail("the path is empty");
  return text;
}

Result<Seconds> parse_stop_time(const std::string& text) {
  constexpr long kDay = 24L * 3600;
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  localtime_r(&now, &local);
  for (const char* format : {"%H:%M:%S %z", "%H:%M:%S", "%H:%M %z", "%H:%M"}) {
    std::tm stop{.tm_gmtoff = local.tm_gmtoff};
    const char* rest = strptime(text.c_str(), format, &stop);
    if (rest == nullptr || *rest != '\0') continue;
    const long into_utc_day = stop.tm_hour * 3600L + stop.tm_min * 60L + stop.tm_sec - stop.tm_gmtoff;
    return static_cast<Seconds>(((into_utc_day - now) % kDay + kDay) % kDay);
  }
  return fail("'{}' is not a time of day like 07:00:00 or 07:00:00 -0400", text);
}

Result<report::Truncation> parse_truncation(const std::string& text) {
  using report::Truncation;
  return parse_choice<Truncation>(
      text, {{"tail", Truncation::kTail}, {"middle", Truncation::kMiddle}, {"head", Truncation::kHead}});
}

}  // namespace testberth::cli
