#include "attempt/runner_delay.h"

#include <gtest/gtest.h>

namespace testberth::attempt {
namespace {

TEST(RunnerDelay, CountsAnAbsenceOnlyIfTheTestIsThenFoundWaiting) {
  RunnerDelay waiting(0);
  waiting.note_look(10);
  waiting.note_waiting(10.01);
  waiting.note_waiting(10.02);
  EXPECT_EQ(waiting.seconds(), 10);

  RunnerDelay silent(0);
  for (const Seconds now : {10.0, 10.05, 10.1, 10.15}) silent.note_look(now);
  silent.note_waiting(10.2);
  EXPECT_EQ(silent.seconds(), 0);
}

TEST(RunnerDelay, CountsReadingOnlyAsFarAsItWasSlow) {
  RunnerDelay delay(0);
  delay.note_slow_reading(0.01, 200'000, 0.005);
  EXPECT_EQ(delay.seconds(), 0);
  delay.note_slow_reading(0.1, 200'000, 0.09);
  EXPECT_DOUBLE_EQ(delay.seconds(), 0.08);
}

}  // namespace
}  // namespace testberth::attempt
