#include "platform/clock.h"

#include <gmock/gmock.h>

#include <cmath>

namespace testberth::platform {
namespace {

TEST(TimeOfDay, IsInTheZoneThatItNames) {
  constexpr Seconds kDay = 24 * 3600;
  const auto later_than_noon = [](const char* time) {
    return std::fmod(seconds_until(time).value() - seconds_until("12:00 +0000").value() + kDay, kDay);
  };
  constexpr Seconds kBetweenCalls = 30;
  EXPECT_NEAR(later_than_noon("12:00:00 -0130"), 5400, kBetweenCalls);
  EXPECT_NEAR(later_than_noon("15:10 +0200"), 4200, kBetweenCalls);
  EXPECT_TRUE(seconds_until("07:05"));
  for (const char* wrong : {"", "7", "25:00", "12:60", "12:00 soon", "12:00 +1"})
    EXPECT_FALSE(seconds_until(wrong)) << wrong;
}

}  // namespace
}  // namespace testberth::platform
