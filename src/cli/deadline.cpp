#include "cli/deadline.h"

#include "cli/job.h"

namespace testberth::cli {
namespace {

Deadline deadline_from_now(const Options& options) {
  constexpr Deadline kNone{kNever, kNever};
  return options.deadline || options.time_limit ? timeline_of(options).deadline.value_or(kNone) : kNone;
}

// Most of the time between Deadline::kill_at() and the deadline. The rest is for ending this process.
Seconds last_stretch_of(const Deadline& deadline) {
  return deadline.margin() / 4;
}

}  // namespace

os::Countdown time_before_tests(const Options& options) {
  return os::Countdown(deadline_from_now(options).stop_at());
}

os::Countdown time_after_tests(const Options& options) {
  const Deadline deadline = deadline_from_now(options);
  return os::Countdown(deadline.kill_at() + last_stretch_of(deadline));
}

StepTime time_for_step(const Options& options) {
  const Deadline deadline = deadline_from_now(options);
  return {os::Countdown(deadline.kill_at()), last_stretch_of(deadline)};
}

}  // namespace testberth::cli
