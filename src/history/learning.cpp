#include "history/learning.h"

#include <algorithm>

#include "model/rivalry.h"

namespace testberth::history {
namespace {

// By the time that it would have taken with no wait for a CPU.
std::optional<double> cores_used(const Measurement& measured) {
  const Seconds unhindered =
      std::max(measured.running_seconds() - measured.cpu_wait_seconds.value_or(0), measured.running_seconds() / 16);
  return unhindered > 0 && measured.cpu_seconds > 0 ? std::optional(measured.cpu_seconds / unhindered) : std::nullopt;
}

// The rest is the test's own, however long it waited for other tests' work.
GpuTime gpu_time_of(const Measurement& measured) {
  const GpuTime time{measured.gpu_busy_seconds, std::max(measured.running_seconds() - measured.gpu_wait_seconds, 0.0)};
  return time.busy >= 0.02 && time.busy_part() >= 0.05 ? time : GpuTime();
}

// What one attempt showed of one of its tests.
struct Observation {
  const RunRecord& run;
  const TestRecord& test;
  const Outcome& outcome;
  const TestResult& result;
  const AttemptRecord& attempt;
  const Ended& ended;

  [[nodiscard]] bool was_late_for_shared_gpu(const Outcome& one) const {
    return one.fate == Fate::kTimedOutSharing && one.result && one.result->evidence.expiry &&
           one.result->evidence.expiry->activity == Activity::kWaitingOnGpu &&
           run.attempt_of(one).end->measurement.gpu_busy_seconds > 0;
  }

  // Its TIMEOUT tells how far it can share, once its GPU time is known. A limit of its own cannot be seen.
  [[nodiscard]] bool needed_gpu_time() const {
    const bool was_known = std::ranges::any_of(test.listed.profiles,
                                               [](const Profile& profile) { return profile.traits.gpu_time.busy > 0; });
    return result.verdict.status == Status::kPassed && std::ranges::any_of(test.outcomes, [&](const Outcome& one) {
             return was_late_for_shared_gpu(one) && (was_known || one.result->evidence.expiry->is_own_limit);
           });
  }

  [[nodiscard]] bool suffered_from_hold() const {
    const Disturbance disturbance = outcome.grounds.disturbance;
    return outcome.fate == Fate::kFailedAfterHold || disturbance == Disturbance::kHold ||
           disturbance == Disturbance::kEviction || (outcome.grounds.was_denied_a_rerun() && !attempt.holds.empty());
  }

  // Reservations cannot keep it from going wrong again, since what it lacked is not measured.
  [[nodiscard]] bool needed_quiet() const {
    if (outcome.grounds.obstacle == Obstacle::kUnmeasured) return true;
    if ((!attempt.alone && !attempt.has_gpus_alone) || result.verdict.status != Status::kPassed) return false;
    return std::ranges::any_of(test.outcomes, [&](const Outcome& earlier) {
      if (was_late_for_shared_gpu(earlier) && gpu_time_of(ended.measurement).busy > 0) return false;
      if (earlier.fate != Fate::kCrowdedOut || !earlier.result) return earlier.fate == Fate::kTimedOutSharing;
      const Cause cause = earlier.result->evidence.cause;
      // A port whose holder is known gets a lock instead.
      if (is_for_port_or_space(cause))
        return cause == Cause::kNoSpace || earlier.result->evidence.rival.value_or(Rival()).name.empty();
      return cause == Cause::kDeviceBusy || (cause == Cause::kDeviceOom && ended.measurement.gpu().value_or(0) == 0);
    });
  }

  // That it was given them all shows nothing by itself, or the trait would renew itself for ever.
  [[nodiscard]] bool needed_all_gpus() const {
    if (outcome.grounds.disturbance == Disturbance::kHiddenGpu) return true;
    const bool still_lacks_them =
        result.verdict.status == Status::kSkipped || result.evidence.cause == Cause::kNoDevice;
    if (!attempt.gets_all || still_lacks_them) return false;
    return ended.measurement.devices.size() > 1 ||
           std::ranges::any_of(test.outcomes, [](const Outcome& one) { return one.fate == Fate::kLackedGpus; });
  }

  // Its result stands though others or the run may have caused it, or it is too big to be worth a first try beside
  // them.
  [[nodiscard]] bool needs_room_next_time() const {
    const Grounds& grounds = outcome.grounds;
    if (outcome.fate != Fate::kStands || grounds.disturbance == Disturbance::kHiddenGpu) return false;
    const bool says_it_is_too_big = result.verdict.cause == Cause::kDeviceOom && !result.evidence.is_observed;
    return grounds.was_denied_a_rerun() || says_it_is_too_big || grounds.disturbance == Disturbance::kHold ||
           grounds.disturbance == Disturbance::kEviction;
  }

  // The GPU that it should have to itself. None if it was short of anything else, and should have the machine.
  [[nodiscard]] const Device* crowded_gpu() const {
    const bool was_held =
        std::ranges::any_of(test.outcomes, [&](const Outcome& one) { return !run.attempt_of(one).holds.empty(); });
    const std::vector<DeviceUse>& used = ended.measurement.devices;
    if ((!was_held && result.evidence.cause != Cause::kDeviceOom) || (used.empty() && attempt.gpus.empty()))
      return nullptr;
    const Device& gpu = run.devices[used.empty() ? attempt.gpus.front() : used.front().device].device;
    return gpu.shares_host_memory ? nullptr : &gpu;
  }

  // Any other attempt may have been cut short, or have left out its largest part.
  [[nodiscard]] bool did_all_its_work() const {
    if (result.verdict.status != Status::kPassed) return false;
    return result.evidence.cause == Cause::kNone || (!outcome.is_void() && !result.evidence.gave_up &&
                                                     !result.verdict.inverted && !outcome.grounds.was_denied_a_rerun());
  }

  [[nodiscard]] Traits shown_traits() const {
    const Measurement& measured = ended.measurement;
    Traits traits{.needs_all = needed_all_gpus(),
                  .needs_solo_measurement = measured.doubtful_on.has_value(),
                  .needs_quiet = needed_quiet(),
                  .offered = attempt.offered,
                  .needs_whole = outcome.grounds.disturbance == Disturbance::kSplit,
                  .was_held = measured.hold_may_hide_peak(),
                  .needs_peak = suffered_from_hold(),
                  .needs_gpu_time = needed_gpu_time(),
                  .needs_turn = outcome.grounds.disturbance == Disturbance::kOrder};
    // What a process did for a batch, or after the test had ended, is not this test's.
    const bool is_own = attempt.tests.size() == 1 && ended.left_running.empty();
    if (is_own) traits.gpu_time = gpu_time_of(measured);
    if (measured.devices.empty()) return traits;
    const DeviceUse& fullest = measured.devices.front();
    traits.is_sampled = !is_probe(fullest.gauge);
    traits.has_pool = (fullest.sized_by_free_memory && !outcome.is_void_or_evicted()) ||
                      outcome.grounds.disturbance == Disturbance::kSmallPool;
    if (is_own && !traits.is_sampled && measured.devices.size() == 1 && !fullest.curve.empty()) {
      traits.curve = fullest.curve;
      traits.curve_probe = fullest.gauge;
    }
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
  [[nodiscard]] std::optional<Sample> as_sample() const {
    const Measurement& measured = ended.measurement;
    if (!measured.host || ended.is_cache_hit || attempt.with_barriers || !ended.probe_trouble.empty() ||
        ended.lost_worker)
      return std::nullopt;
    Sample sample{.gpu = measured.gpu(),
                  .host = *measured.host,
                  .seconds = result.is_part ? result.seconds : measured.running_seconds(),
                  .passed = did_all_its_work(),
                  .traits = shown_traits(),
                  .cores = cores_used(measured),
                  .output_bytes = measured.output_bytes};
    sample.is_flaky = sample.passed && test.failed_repeats() > 0;
    if (!measured.devices.empty()) {
      sample.device_kind = run.devices[measured.devices.front().device].device.kind;
      const DeviceUse& fullest = measured.devices.front();
      const bool is_allowed_for = !fullest.overhead && fullest.gauge == Gauge::kCuda;
      sample.gpu_overhead = is_allowed_for ? fullest.allowance : fullest.overhead;
      // A new worker may have to take that too, unless it is what crowded the test out.
      if (fullest.kept > 0 && !outcome.is_void())
        sample.gpu_overhead = sample.gpu_overhead.value_or(fullest.allowance) + fullest.kept;
    } else if (!sample.gpu) {
      // With the figure that it ran by, so that its time stays fresh there.
      const std::vector<Profile>& profiles = test.listed.profiles;
      const Profile* profile =
          profiles.empty() || profiles.front().device_kind.empty() ? nullptr : profile_for(profiles, run.all_devices());
      if (profile != nullptr) sample.device_kind = profile->device_kind;
      if (measured.estimate) sample.device_kind = run.devices[measured.estimate->device].device.kind;
      if (measured.doubtful_on && sample.device_kind.empty())
        sample.device_kind = run.devices[*measured.doubtful_on].device.kind;
    }
    return sample;
  }
};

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
  const AttemptRecord& attempt = run.attempts[id];
  for (const TestId test : attempt.tests) {
    const Outcome& outcome = run.tests[test].outcome_in(id);
    if (!attempt.end || !outcome.result) continue;
    const Observation seen{run, run.tests[test], outcome, *outcome.result, attempt, *attempt.end};
    const std::optional<Sample> sample = seen.as_sample();
    if (!sample) continue;
    const std::optional<DeviceUse>& estimate = seen.ended.measurement.estimate;
    if (estimate && !sample->gpu) learned.emplace_back(test, sample_of_estimate(run, *sample, *estimate));
    learned.emplace_back(test, *sample);
    if (run.policy().is_suite && seen.needs_room_next_time()) call_for_room(learned, seen.crowded_gpu());
  }
  return learned;
}

}  // namespace testberth::history
