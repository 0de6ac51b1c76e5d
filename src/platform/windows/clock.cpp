#include "platform/clock.h"

#include <algorithm>
#include <array>
#include <ctime>
#include <iomanip>
#include <sstream>

#include "base/text.h"

namespace testberth::platform {
namespace {

// "+hhmm", "+hh:mm", "+hh" or "Z", in seconds.
std::optional<std::int64_t> offset_named(std::string zone) {
  if (zone == "Z") return 0;
  std::erase(zone, ':');
  if (zone.size() == 3) zone += "00";
  if (zone.size() != 5 || (zone[0] != '+' && zone[0] != '-') ||
      zone.find_first_not_of("0123456789", 1) != std::string::npos)
    return std::nullopt;
  const std::int64_t digits = parse_integer(zone.substr(1)).value_or(0);
  return (zone[0] == '-' ? -1 : 1) * (digits / 100 * 3600 + digits % 100 * 60);
}

}  // namespace

std::optional<Seconds> seconds_until(const std::string& time_of_day) {
  constexpr std::int64_t kDay = std::int64_t{24} * 3600;
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  if (localtime_s(&local, &now) != 0) return std::nullopt;
  const size_t end = std::min(time_of_day.find_first_of("+-Z"), time_of_day.size());
  const auto offset = end == time_of_day.size() ? _mkgmtime(&local) - now : offset_named(time_of_day.substr(end));
  const auto colons = std::ranges::count(time_of_day.substr(0, end), ':');
  std::istringstream text(time_of_day.substr(0, end) + " .");
  std::tm stop{};
  std::string rest;
  text >> std::get_time(&stop, colons == 2 ? "%H:%M:%S" : "%H:%M") >> rest;
  if (!offset || !text || rest != ".") return std::nullopt;
  const std::int64_t into_utc_day = stop.tm_hour * 3600 + stop.tm_min * 60 + stop.tm_sec - *offset;
  return static_cast<Seconds>(((into_utc_day - now) % kDay + kDay) % kDay);
}

std::string local_time_text(std::int64_t unix_time, const char* format) {
  const std::time_t time = unix_time;
  std::tm local{};
  if (localtime_s(&local, &time) != 0) return "";
  std::array<char, 128> text{};  // zones have long names here
  return {text.data(), std::strftime(text.data(), text.size(), format, &local)};
}

}  // namespace testberth::platform
