#include "app/deadline.h"

namespace testberth::app {
namespace {

Deadline deadline_from_now(const Options& options, TimeLimit time_limit) {
  constexpr Deadline kNone{kNever, kNever};
  return options.deadline || time_limit ? timeline_of(options, time_limit).deadline.value_or(kNone) : kNone;
}

// Most of the time between Deadline::kill_at() and the deadline. The rest is for ending this process.
Seconds last_stretch_of(const Deadline& deadline) {
  return deadline.margin() / 4;
}

}  // namespace

platform::Countdown time_before_tests(const Options& options, TimeLimit time_limit) {
  return platform::Countdown(deadline_from_now(options, time_limit).stop_at());
}

platform::Countdown time_after_tests(const Options& options, TimeLimit time_limit) {
  const Deadline deadline = deadline_from_now(options, time_limit);
  return platform::Countdown(deadline.kill_at() + last_stretch_of(deadline));
}

StepTime time_for_step(const Options& options) {
  const Deadline deadline = deadline_from_now(options, {});
  return {platform::Countdown(deadline.kill_at()), last_stretch_of(deadline)};
}

}  // namespace testberth::app
