#include "findings/gpu_findings.h"

#include <algorithm>
#include <map>

#include "base/text.h"

namespace testberth::findings {
namespace {

// What Windows allows one piece of work: by this machine's setting, or else by default.
struct Watchdog {
  Seconds delay = 2;
  bool is_this_machines = false;
};

Watchdog watchdog_of(const Device& gpu) {
  const std::string setting = gpu.property(kWatchdogProperty);
  if (setting == "off") return {kNever, true};
  const auto seconds = parse_integer(setting);
  return seconds ? Watchdog{static_cast<Seconds>(*seconds), true} : Watchdog();
}

struct Trial {
  std::string device;
  Status status;
  bool with_barriers;
  bool used_no_gpu;
};

std::vector<Trial> trials_of(const RunRecord& run, const TestRecord& test) {
  std::vector<Trial> trials;
  for (const Outcome& outcome : test.outcomes) {
    const AttemptRecord& attempt = run.attempt_of(outcome);
    const bool counts = outcome.fate == Fate::kTried || outcome.fate == Fate::kStands;
    if (counts && outcome.result && attempt.end && !attempt.end->stopped && !attempt.gpus.empty())
      trials.push_back({run.devices[attempt.gpus.front()].device.name, outcome.result->verdict.status,
                        attempt.with_barriers,
                        attempt.end->measurement.devices.empty() && attempt.end->measurement.gpu_known &&
                            outcome.result->evidence.cause == Cause::kNone});
  }
  return trials;
}

void examine_trials(const RunRecord& run, const TestRecord& test, std::vector<Finding>& findings) {
  const std::vector<Trial> trials = trials_of(run, test);
  const auto with_barriers = std::ranges::find_if(trials, &Trial::with_barriers);
  std::map<Status, std::vector<std::string>> devices;
  for (auto trial = trials.begin(); trial != with_barriers; ++trial) devices[trial->status].push_back(trial->device);
  const bool barriers_helped = trials.end() - with_barriers >= 2;
  const bool failed_again = barriers_helped && trials.back().status == Status::kFailed;
  const std::string& name = test.listed.name;
  if (failed_again) {
    findings.push_back(
        {FindingKind::kMissingBarrier, name,
         fmt::format(
             "On {} it failed, passed with a full barrier after each dispatch and transfer, and failed again without.",
             with_barriers->device),
         "Find the command that uses what an earlier one wrote, and put a vkCmdPipelineBarrier between them."});
  } else if (barriers_helped) {
    findings.push_back(
        {FindingKind::kFlaky, name,
         fmt::format("On {} it failed, and then passed both with added barriers and without.", with_barriers->device),
         "It stays failed. Try it with --repeat until-fail:20."});
  }
  if (!devices.contains(Status::kPassed) || !devices.contains(Status::kFailed) || (barriers_helped && !failed_again))
    return;
  if (std::ranges::all_of(trials, &Trial::used_no_gpu)) {
    findings.push_back({FindingKind::kFlaky, name, "It failed once and passed once, and opened no GPU either time.",
                        "It stays failed. Try it with --repeat until-fail:20."});
    return;
  }
  findings.push_back(
      {FindingKind::kDeviceSpecific, name,
       fmt::format("It failed on {} and passed on {}.{}", some_of(devices[Status::kFailed]),
                   some_of(devices[Status::kPassed]),
                   with_barriers != trials.end() && !barriers_helped ? " Added barriers changed nothing." : ""),
       "Run it again with --rerun-failed --each-gpu --validate. If it needs a feature, say so in its `requires`."});
}

bool lost(const AttemptRecord& attempt, const Outcome& outcome, DeviceId device) {
  if (!attempt.end || !outcome.result || outcome.result->evidence.cause != Cause::kDeviceLost) return false;
  const std::vector<DeviceUse>& used = attempt.end->measurement.devices;
  return used.empty() ? std::ranges::find(attempt.gpus, device) != attempt.gpus.end()
                      : std::ranges::find(used, device, &DeviceUse::device) != used.end();
}

}  // namespace

void examine_gpu_use(const RunRecord& run, const TestRecord& test, std::vector<Finding>& findings) {
  if (test.decided_by) examine_trials(run, test, findings);
  Seconds longest_wait = 0;
  Gauge api = Gauge::kVulkan;
  Watchdog watchdog;
  std::optional<ValidationMessages> validation;
  for (const Outcome& outcome : test.outcomes) {
    const AttemptRecord& attempt = run.attempt_of(outcome);
    if (!attempt.end || attempt.with_barriers || outcome.is_void() || !run.speaks_for_attempt(test, outcome)) continue;
    longest_wait = std::max(longest_wait, attempt.end->measurement.longest_gpu_wait);
    for (const DeviceUse& use : attempt.end->measurement.devices) {
      if (!is_probe(use.gauge)) continue;
      api = use.gauge;
      watchdog = watchdog_of(run.devices[use.device].device);
    }
    if (!validation) validation = attempt.end->validation;
  }
  if (validation) {
    findings.push_back({FindingKind::kValidation, test.listed.name,
                        fmt::format("The validation layer had {}. {}", count_of(validation->count, "complaint"),
                                    join(validation->first, "; ")),
                        "Its log has them in full. Mend the first: the others often follow from it."});
  }
  if (longest_wait > watchdog.delay) {
    findings.push_back({FindingKind::kWatchdog, test.listed.name,
                        fmt::format("It waited on the GPU for {} at once. Windows resets a GPU that is busy with one "
                                    "piece of work for {} s ({}TdrDelay), and the test then gets {}.",
                                    format_duration(longest_wait), watchdog.delay,
                                    watchdog.is_this_machines ? "this machine's " : "", api_of(api).lost_error),
                        "If the wait is as long with the GPU to itself, split the work into several submissions."});
  }
}

namespace {

// Tests skip when they find no GPU, and a dead one must not make a run green that way.
const TestRecord* skipped_for_loss_of(const RunRecord& run, const DeviceRecord& gpu) {
  const auto is_skip_after_loss = [&](const Outcome& outcome) {
    return gpu.is_retired && run.attempt_of(outcome).start > gpu.lost_at && outcome.has_status(Status::kSkipped);
  };
  const auto skipped = std::ranges::find_if(
      run.tests, [&](const TestRecord& test) { return std::ranges::any_of(test.outcomes, is_skip_after_loss); });
  return skipped == run.tests.end() ? nullptr : &*skipped;
}

Finding blame_loss(const RunRecord& run, const DeviceRecord& gpu, const std::vector<std::string>& culprits,
                   const std::vector<std::string>& others) {
  std::string what =
      fmt::format("{} was lost {} into the run.", gpu.device.name, format_duration(gpu.lost_at.value_or(0)));
  if (!others.empty()) what += fmt::format(" That failed {}, which then ran one by one.", some_of(others));
  if (gpu.is_retired) what += " It stayed dead, and was retired.";
  Finding finding =
      culprits.empty()
          ? Finding{FindingKind::kVictim, others.front(), what + " No test lost it alone.",
                    "Look for a reset in the kernel's log. If it happens only beside others, try --per-gpu 1."}
          : Finding{FindingKind::kCulprit, culprits.front(),
                    fmt::format("{} {} lost it with no neighbour.", what, some_of(culprits)),
                    "Look in that test for an access out of bounds or an endless loop; --validate may find it."};
  finding.fails_the_run = skipped_for_loss_of(run, gpu) != nullptr;
  if (finding.fails_the_run) finding.what += " Tests were skipped after that, so the run has failed.";
  return finding;
}

}  // namespace

void examine_lost_devices(const RunRecord& run, std::vector<Finding>& findings) {
  for (DeviceId id = kHost + 1; id < run.devices.size(); ++id) {
    const DeviceRecord& gpu = run.devices[id];
    if (!gpu.lost_at) continue;
    std::vector<std::string> culprits;
    std::vector<std::string> others;
    for (const AttemptRecord& attempt : run.attempts) {
      for (const TestId test : attempt.tests) {
        const Outcome& outcome = run.tests[test].outcome_in(attempt.id);
        const std::string& name = run.tests[test].listed.name;
        std::vector<std::string>& names = outcome.fate == Fate::kLostDevice ? others : culprits;
        if (lost(attempt, outcome, id) && std::ranges::find(names, name) == names.end()) names.push_back(name);
      }
    }
    std::erase_if(others, [&](const std::string& name) { return std::ranges::find(culprits, name) != culprits.end(); });
    if (!others.empty() || (gpu.is_retired && !culprits.empty())) {
      findings.push_back(blame_loss(run, gpu, culprits, others));
    } else if (const TestRecord* skipped = skipped_for_loss_of(run, gpu)) {
      findings.push_back({FindingKind::kVictim, skipped->listed.name,
                          fmt::format("It was skipped after {} had vanished, so the run has failed.", gpu.device.name),
                          "Look for the reason in the kernel's log, and run it again.", true});
    }
  }
}

}  // namespace testberth::findings
