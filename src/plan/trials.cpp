#include "plan/trials.h"

#include <algorithm>
#include <set>

#include "plan/placement.h"

namespace testberth::plan {
namespace {

bool speaks_its_api(const Device& device, const Device& first, const Measurement& measured) {
  if (measured.devices.empty()) return true;
  const Gauge gauge = measured.devices.front().gauge;
  return is_probe(gauge) ? !device.property(fmt::format("{}.version", name_of(gauge))).empty()
                         : device.property("vendor") == first.property("vendor");
}

// One of each. Software stands in for a GPU only where there is none.
std::vector<DeviceId> other_kinds(const State& state, const Lease& lease, const Ended& ended) {
  const bool needs_none =
      ended.verdict.status == Status::kPassed && ended.measurement.gpu() == 0 && ended.measurement.devices.empty();
  if (!state.settings.on_each_gpu || needs_none || lease.need.sees_all || lease.need.gpus.size() != 1) return {};
  const Device& first = state.devices[lease.need.gpus.front()];
  std::set<std::string> kinds{first.kind};
  std::vector<DeviceId> others;
  for (DeviceId id = kHost + 1; id < state.devices.size(); ++id) {
    const Device& device = state.devices[id];
    const auto is_met = [&](const Requirement& requirement) { return requirement.lack_of(device).empty(); };
    const bool suits = device.is_granted && device.is_listed && device.is_software == first.is_software &&
                       speaks_its_api(device, first, ended.measurement) &&
                       std::ranges::all_of(state.test_of(lease).requirements, is_met);
    if (suits && !state.pools[id].seen.is_gone && kinds.insert(device.kind).second) others.push_back(id);
  }
  return others;
}

void note_result(Trials& trials, const Lease& lease, const Ended& ended) {
  const Cause cause = ended.verdict.cause;
  trials.did_its_work |= ended.verdict.status != Status::kSkipped && cause != Cause::kNoDevice;
  if (ended.verdict.status == Status::kPassed && !trials.first_pass) trials.first_pass = ended.attempt;
  if (!fails_the_run(ended.verdict.status) || trials.first_failure) return;
  trials.first_failure = ended.attempt;
  const std::vector<DeviceUse>& used = ended.measurement.devices;
  const bool may_be_a_race = cause == Cause::kTest || cause == Cause::kCrash || cause == Cause::kDeviceFault;
  if (!may_be_a_race || used.empty() || used.front().gauge != Gauge::kVulkan) return;
  trials.failed_on = lease.need.gpus;
}

}  // namespace

bool plan_trial(State& state, const Lease& lease, const Ended& ended) {
  using Stage = Trials::Stage;
  Job& job = state.jobs[lease.test];
  const Test& test = *job.test;
  const bool can_be_repeated =
      test.gtest_case.number == 0 && test.fixtures_setup.empty() && test.fixtures_cleanup.empty();
  if (!job.trials) {
    if ((!state.settings.on_each_gpu && !state.settings.tries_barriers) || !can_be_repeated || !lease.launched)
      return false;
    job.trials = {.untried = other_kinds(state, lease, ended)};
  }
  Trials& trials = *job.trials;
  if (trials.stage == Stage::kEachGpu) note_result(trials, lease, ended);
  std::erase_if(trials.untried, [&](DeviceId id) { return state.pools[id].seen.is_gone; });
  if (!trials.untried.empty()) {
    job.own_gpus = {trials.untried.front()};
    job.repeats = 0;
    trials.untried.erase(trials.untried.begin());
  } else if (trials.stage == Stage::kEachGpu && !trials.failed_on.empty() &&
             (trials.first_pass || state.settings.tries_barriers)) {
    job.own_gpus = trials.failed_on;
    trials.stage = Stage::kWithBarriers;
  } else if (trials.stage == Stage::kWithBarriers && ended.verdict.status == Status::kPassed) {
    trials.stage = Stage::kWithoutAgain;
  } else {
    return false;
  }
  return true;
}

std::optional<AttemptId> decisive_trial(const Job& job, Fate fate) {
  if (!job.trials) return std::nullopt;
  return job.trials->first_failure || fate != Fate::kStands ? job.trials->first_failure : job.trials->first_pass;
}

}  // namespace testberth::plan
