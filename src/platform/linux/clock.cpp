#include "platform/clock.h"

#include <array>
#include <ctime>

namespace testberth::platform {

std::optional<Seconds> seconds_until(const std::string& time_of_day) {
  constexpr long kDay = 24L * 3600;
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  localtime_r(&now, &local);
  for (const char* format : {"%H:%M:%S %z", "%H:%M:%S", "%H:%M %z", "%H:%M"}) {
    std::tm stop{.tm_gmtoff = local.tm_gmtoff};
    const char* rest = strptime(time_of_day.c_str(), format, &stop);
    if (rest == nullptr || *rest != '\0') continue;
    const long into_utc_day = stop.tm_hour * 3600L + stop.tm_min * 60L + stop.tm_sec - stop.tm_gmtoff;
    return static_cast<Seconds>(((into_utc_day - now) % kDay + kDay) % kDay);
  }
  return std::nullopt;
}

std::string local_time_text(std::int64_t unix_time, const char* format) {
  const std::time_t time = unix_time;
  std::tm local{};
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), format, localtime_r(&time, &local))};
}

}  // namespace testberth::platform
