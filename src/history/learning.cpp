#include "history/learning.h"

#include <algorithm>

namespace testberth::history {
namespace {

// Reservations cannot keep it from going wrong again, since what it lacked is not measured.
bool needed_quiet(const RunRecord& run, const AttemptRecord& attempt, const Ended& ended) {
  if (attempt.grounds.obstacle == Obstacle::kUnmeasured) return true;
  if ((!attempt.alone && !attempt.has_gpus_alone) || ended.verdict.status != Status::kPassed) return false;
  const TestRecord& test = run.tests[attempt.test];
  return std::ranges::any_of(test.attempts, [&](AttemptId id) {
    const AttemptRecord earlier = run.attempt_for(test, id);
    if (earlier.fate != Fate::kCrowdedOut || !earlier.end) return earlier.fate == Fate::kTimedOutSharing;
    const Cause cause = earlier.end->evidence.cause;
    return cause == Cause::kDeviceBusy || (cause == Cause::kDeviceOom && ended.measurement.gpu().value_or(0) == 0);
  });
}

// That it was given them all shows nothing by itself, or the habit would renew itself for ever.
bool needed_all_gpus(const RunRecord& run, const AttemptRecord& attempt, const Ended& ended) {
  if (attempt.grounds.disturbance == Disturbance::kHiddenGpu) return true;
  const bool still_lacks_them = ended.verdict.status == Status::kSkipped || ended.evidence.cause == Cause::kNoDevice;
  if (!attempt.gets_all || still_lacks_them) return false;
  const TestRecord& test = run.tests[attempt.test];
  return ended.measurement.devices.size() > 1 ||
         std::ranges::any_of(test.attempts, [&](AttemptId id) { return run.fate_of(test, id) == Fate::kLackedGpus; });
}

// Its result stands though others or the run may have caused it, or it is too big to be worth a first try beside them.
bool needs_room_next_time(const AttemptRecord& attempt, const Ended& ended) {
  const Grounds& grounds = attempt.grounds;
  if (attempt.fate != Fate::kStands || grounds.disturbance == Disturbance::kHiddenGpu) return false;
  const bool says_it_is_too_big = ended.verdict.cause == Cause::kDeviceOom && !ended.evidence.is_observed;
  return grounds.was_denied_a_rerun() || says_it_is_too_big || grounds.disturbance == Disturbance::kHold ||
         grounds.disturbance == Disturbance::kEviction;
}

// The GPU that it should have to itself. None if it was short of anything else, and should have the machine.
const Device* crowded_gpu(const RunRecord& run, const AttemptRecord& attempt, const Ended& ended) {
  const std::vector<AttemptId>& attempts = run.tests[attempt.test].attempts;
  const bool was_held = std::ranges::any_of(attempts, [&](AttemptId id) { return !run.attempts[id].holds.empty(); });
  const std::vector<DeviceUse>& used = ended.measurement.devices;
  if ((!was_held && ended.evidence.cause != Cause::kDeviceOom) || (used.empty() && attempt.gpus.empty()))
    return nullptr;
  const Device& gpu = run.devices[used.empty() ? attempt.gpus.front() : used.front().device].device;
  return gpu.shares_host_memory ? nullptr : &gpu;
}

// Any other attempt may have been cut short, or have left out its largest part.
bool did_all_its_work(const AttemptRecord& attempt, const Ended& ended) {
  if (ended.verdict.status != Status::kPassed) return false;
  return ended.evidence.cause == Cause::kNone || (!attempt.is_void() && !ended.evidence.gave_up &&
                                                  !ended.verdict.inverted && !attempt.grounds.was_denied_a_rerun());
}

// By the time that it would have taken with no wait for a CPU.
std::optional<double> cores_used(const Measurement& measured) {
  const Seconds unhindered =
      std::max(measured.running_seconds() - measured.cpu_wait_seconds.value_or(0), measured.running_seconds() / 16);
  return unhindered > 0 ? std::optional(measured.cpu_seconds / unhindered) : std::nullopt;
}

Traits traits_of(const RunRecord& run, const AttemptRecord& attempt, const Ended& ended) {
  const Measurement& measured = ended.measurement;
  Traits traits{.needs_all = needed_all_gpus(run, attempt, ended),
                .needs_solo_measurement = measured.doubtful_on.has_value(),
                .needs_quiet = needed_quiet(run, attempt, ended),
                .offered = attempt.offered,
                .needs_whole = attempt.grounds.disturbance == Disturbance::kSplit};
  if (measured.devices.empty()) return traits;
  const DeviceUse& fullest = measured.devices.front();
  traits.is_sampled = !is_probe(fullest.gauge);
  traits.has_pool = (fullest.sized_by_free_memory && !attempt.is_void() && attempt.fate != Fate::kEvicted) ||
                    attempt.grounds.disturbance == Disturbance::kSmallPool;
  const bool was_given = std::ranges::find(attempt.gpus, fullest.device) != attempt.gpus.end();
  if (measured.devices.size() == 1 && (!was_given || attempt.sees_all))
    traits.own_device = run.devices[fullest.device].device.id;
  for (size_t place = 0; attempt.gpus.size() > 1 && place < attempt.gpus.size(); ++place) {
    const auto use = std::ranges::find(measured.devices, attempt.gpus[place], &DeviceUse::device);
    traits.peaks.push_back(use == measured.devices.end() ? 0 : std::max<Bytes>(use->peak, 1));
  }
  return traits;
}

// None if it never ran.
std::optional<Sample> sample_from(const RunRecord& run, const AttemptRecord& attempt, const Ended& ended) {
  const Measurement& measured = ended.measurement;
  if (!measured.host || ended.is_cache_hit || attempt.with_barriers || !ended.probe_trouble.empty())
    return std::nullopt;
  Sample sample{.gpu = measured.gpu(),
                .host = *measured.host,
                .seconds = attempt.cases.empty() ? measured.running_seconds() : measured.seconds,
                .passed = did_all_its_work(attempt, ended),
                .traits = traits_of(run, attempt, ended),
                .cores = cores_used(measured),
                .output_bytes = measured.output_bytes};
  sample.is_flaky = sample.passed && run.failed_repeats_of(run.tests[attempt.test]) > 0;
  if (!measured.devices.empty()) {
    sample.device_kind = run.devices[measured.devices.front().device].device.kind;
    const DeviceUse& fullest = measured.devices.front();
    const bool is_allowed_for = !fullest.overhead && fullest.gauge == Gauge::kCuda;
    sample.gpu_overhead = is_allowed_for ? fullest.allowance : fullest.overhead;
  } else if (!sample.gpu) {
    // With the figure that it ran by, so that its time stays fresh there.
    const std::vector<Profile>& profiles = run.tests[attempt.test].listed.profiles;
    const Profile* profile =
        profiles.empty() || profiles.front().device_kind.empty() ? nullptr : profile_for(profiles, run.all_devices());
    if (profile != nullptr) sample.device_kind = profile->device_kind;
    if (measured.estimate) sample.device_kind = run.devices[measured.estimate->device].device.kind;
    if (measured.doubtful_on && sample.device_kind.empty())
      sample.device_kind = run.devices[*measured.doubtful_on].device.kind;
  }
  return sample;
}

// A figure that is not certain still beats none, so it is kept as an attempt that was cut short would be.
Sample sample_of_estimate(const RunRecord& run, const Sample& measured, const DeviceUse& estimate) {
  return {.device_kind = run.devices[estimate.device].device.kind,
          .gpu = estimate.peak,
          .host = measured.host,
          .seconds = measured.seconds,
          .traits = {.is_sampled = true}};
}

// The attempt may have ended before it had opened that GPU. Then the call is a sample of its own.
void call_for_room(std::vector<std::pair<TestId, Sample>>& learned, const Device* gpu) {
  const auto [test, measured] = learned.back();
  const std::string kind = gpu == nullptr ? "" : gpu->kind;
  if (measured.device_kind != kind)
    learned.emplace_back(test, Sample{.device_kind = kind, .host = measured.host, .seconds = measured.seconds});
  learned.back().second.traits.needs_solo_measurement = true;
}

}  // namespace

std::vector<std::pair<TestId, Sample>> samples_from(const RunRecord& run, AttemptId id) {
  std::vector<std::pair<TestId, Sample>> learned;
  for (const TestId test : run.tests_of(id)) {
    const AttemptRecord attempt = run.attempt_for(run.tests[test], id);
    const std::optional<Sample> sample = attempt.end ? sample_from(run, attempt, *attempt.end) : std::nullopt;
    if (!sample) continue;
    const std::optional<DeviceUse>& estimate = attempt.end->measurement.estimate;
    if (estimate && !sample->gpu) learned.emplace_back(test, sample_of_estimate(run, *sample, *estimate));
    learned.emplace_back(test, *sample);
    if (run.began.role == Role::kTest && needs_room_next_time(attempt, *attempt.end))
      call_for_room(learned, crowded_gpu(run, attempt, *attempt.end));
  }
  return learned;
}

}  // namespace testberth::history
