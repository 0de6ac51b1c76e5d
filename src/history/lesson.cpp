#include "history/lesson.h"

#include <algorithm>

namespace testberth::history {
namespace {

// Reservations cannot keep it from going wrong again, since what it lacked is not measured.
bool needed_quiet(const RunRecord& run, const AttemptRecord& attempt, const Ended& ended) {
  if (!attempt.alone || ended.verdict.status != Status::kPassed) return false;
  return std::ranges::any_of(run.tests[attempt.test].attempts, [&](AttemptId id) {
    const AttemptRecord& earlier = run.attempts[id];
    if (earlier.fate != Fate::kCrowdedOut || !earlier.end) return earlier.fate == Fate::kTimedOutSharing;
    const Cause cause = earlier.end->evidence.cause;
    return cause == Cause::kDeviceBusy || (cause == Cause::kDeviceOom && ended.measurement.gpu().value_or(0) == 0);
  });
}

// By the time that it would have taken with no wait for a CPU.
std::optional<double> cores_used(const Measurement& measured) {
  const Seconds unhindered =
      std::max(measured.running_seconds() - measured.cpu_wait_seconds.value_or(0), measured.running_seconds() / 16);
  return unhindered > 0 ? std::optional(measured.cpu_seconds / unhindered) : std::nullopt;
}

Habits habits_of(const RunRecord& run, const AttemptRecord& attempt, const Ended& ended) {
  const Measurement& measured = ended.measurement;
  Habits habits{.needs_all = attempt.gets_all && ended.verdict.status != Status::kFailed,
                .is_doubtful = measured.doubtful_on.has_value(),
                .needs_quiet = needed_quiet(run, attempt, ended),
                .offered = attempt.offered};
  if (measured.devices.empty()) return habits;
  const DeviceUse& fullest = measured.devices.front();
  habits.is_sampled = !is_probe(fullest.gauge);
  const bool was_given = std::ranges::find(attempt.gpus, fullest.device) != attempt.gpus.end();
  if (measured.devices.size() == 1 && (!was_given || attempt.sees_all))
    habits.own_device = run.devices[fullest.device].device.id;
  for (size_t place = 0; attempt.gpus.size() > 1 && place < attempt.gpus.size(); ++place) {
    const auto use = std::ranges::find(measured.devices, attempt.gpus[place], &DeviceUse::device);
    habits.peaks.push_back(use == measured.devices.end() ? 0 : std::max<Bytes>(use->peak, 1));
  }
  return habits;
}

// None if it never ran.
std::optional<Sample> lesson_of(const RunRecord& run, const Ended& ended) {
  const Measurement& measured = ended.measurement;
  const AttemptRecord& attempt = run.attempts[ended.attempt];
  if (!measured.host || ended.is_cache_hit || attempt.with_barriers) return std::nullopt;
  Sample sample{.gpu = measured.gpu(),
                .host = *measured.host,
                .seconds = measured.seconds - measured.held_seconds,
                .passed = ended.verdict.status == Status::kPassed && ended.evidence.cause == Cause::kNone,
                .habits = habits_of(run, attempt, ended),
                .cores = cores_used(measured),
                .output_bytes = measured.output_bytes};
  sample.is_flaky = sample.passed && run.failed_repeats_of(run.tests[attempt.test]) > 0;
  if (!measured.devices.empty()) {
    sample.device_kind = run.devices[measured.devices.front().device].device.kind;
    sample.gpu_overhead = measured.devices.front().overhead;
  } else if (!sample.gpu) {
    // With the figure that it ran by, so that its time stays fresh there.
    const std::vector<Profile>& profiles = run.tests[attempt.test].listed.profiles;
    const Profile* profile =
        profiles.empty() || profiles.front().device_kind.empty() ? nullptr : profile_for(profiles, run.all_devices());
    if (profile != nullptr) sample.device_kind = profile->device_kind;
    if (measured.doubtful_on && sample.device_kind.empty())
      sample.device_kind = run.devices[*measured.doubtful_on].device.kind;
  }
  return sample;
}

}  // namespace

std::vector<std::pair<TestId, Sample>> lessons_of(const RunRecord& run, const Ended& ended) {
  std::vector<std::pair<TestId, Sample>> lessons;
  const std::optional<Sample> sample = lesson_of(run, ended);
  if (!sample) return lessons;
  if (ended.cases.empty()) lessons.emplace_back(run.attempts[ended.attempt].test, *sample);
  for (const CaseResult& result : ended.cases)
    lessons.emplace_back(result.test, *sample).second.seconds = result.seconds;
  return lessons;
}

}  // namespace testberth::history
