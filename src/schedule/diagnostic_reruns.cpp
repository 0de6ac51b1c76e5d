#include "schedule/diagnostic_reruns.h"

#include <algorithm>
#include <set>

#include "schedule/placement.h"

namespace testberth::schedule {
namespace {

bool speaks_its_api(const Device& device, const Device& first, const Measurement& measured) {
  if (measured.devices.empty()) return true;
  const Gauge gauge = measured.devices.front().gauge;
  return is_probe(gauge) ? !device.property(fmt::format("{}.version", name_of(gauge))).empty()
                         : device.property("vendor") == first.property("vendor");
}

// One of each. Software stands in for a GPU only where there is none.
std::vector<DeviceId> other_kinds(const State& state, const Lease& lease, const Ended& ended, const Verdict& verdict) {
  const bool needs_none =
      verdict.status == Status::kPassed && ended.measurement.gpu() == 0 && ended.measurement.devices.empty();
  if (!state.settings.on_each_gpu || needs_none || lease.demand.sees_all || lease.demand.gpus.size() != 1) return {};
  const Device& first = state.devices[lease.demand.gpus.front()];
  std::set<std::string> kinds{first.kind};
  std::vector<DeviceId> others;
  for (DeviceId id = kHost + 1; id < state.devices.size(); ++id) {
    const Device& device = state.devices[id];
    const bool suits = device.is_granted && device.is_listed && device.is_software == first.is_software &&
                       speaks_its_api(device, first, ended.measurement) &&
                       meets_all(device, state.test_of(lease).requirements);
    if (suits && !state.pool(id).seen.is_gone && kinds.insert(device.kind).second) others.push_back(id);
  }
  return others;
}

void note_result(DiagnosticReruns& diagnostics, const Lease& lease, const Ended& ended, const Verdict& verdict) {
  const Cause cause = verdict.cause;
  diagnostics.did_its_work |= verdict.status != Status::kSkipped && cause != Cause::kNoDevice;
  if (verdict.status == Status::kPassed && !diagnostics.first_pass) diagnostics.first_pass = ended.attempt;
  if (!fails_the_run(verdict.status) || diagnostics.first_failure) return;
  diagnostics.first_failure = ended.attempt;
  const std::vector<DeviceUse>& used = ended.measurement.devices;
  const bool may_be_a_race = cause == Cause::kTest || cause == Cause::kCrash || cause == Cause::kDeviceFault;
  if (!may_be_a_race || used.empty() || used.front().gauge != Gauge::kVulkan) return;
  diagnostics.failed_on = lease.demand.gpus;
}

}  // namespace

bool plan_diagnostic_rerun(State& state, const Lease& lease, const Ended& ended, const Verdict& verdict) {
  using Stage = DiagnosticReruns::Stage;
  Task& task = state.task(lease.test());
  const Test& test = *task.test;
  const bool can_be_repeated =
      test.split_case.number == 0 && test.fixtures_setup.empty() && test.fixtures_cleanup.empty();
  if (!task.diagnostics) {
    if ((!state.settings.on_each_gpu && !state.settings.tries_barriers) || !can_be_repeated || !lease.launched)
      return false;
    task.diagnostics = {.untried = other_kinds(state, lease, ended, verdict)};
  }
  DiagnosticReruns& diagnostics = *task.diagnostics;
  if (diagnostics.stage == Stage::kEachGpu) note_result(diagnostics, lease, ended, verdict);
  std::erase_if(diagnostics.untried, [&](DeviceId id) { return state.pool(id).seen.is_gone; });
  if (!diagnostics.untried.empty()) {
    task.pinned_gpus = {diagnostics.untried.front()};
    task.repeats = 0;
    diagnostics.untried.erase(diagnostics.untried.begin());
  } else if (diagnostics.stage == Stage::kEachGpu && !diagnostics.failed_on.empty() &&
             (diagnostics.first_pass || state.settings.tries_barriers)) {
    task.pinned_gpus = diagnostics.failed_on;
    diagnostics.stage = Stage::kWithBarriers;
  } else if (diagnostics.stage == Stage::kWithBarriers && verdict.status == Status::kPassed) {
    diagnostics.stage = Stage::kWithoutAgain;
  } else {
    return false;
  }
  return true;
}

std::optional<AttemptId> decisive_attempt(const Task& task, Fate fate) {
  if (!task.diagnostics) return std::nullopt;
  return task.diagnostics->first_failure || fate != Fate::kStands ? task.diagnostics->first_failure
                                                                  : task.diagnostics->first_pass;
}

}  // namespace testberth::schedule
