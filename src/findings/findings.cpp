#include "findings/findings.h"

#include <algorithm>

#include "base/text.h"
#include "findings/blame.h"
#include "findings/changes.h"
#include "findings/gpu_findings.h"
#include "findings/interference.h"
#include "findings/rerun_findings.h"
#include "model/clear_changes.h"
#include "model/vocabulary.h"

namespace testberth::findings {
namespace {

// Two sizes that must not read the same.
std::pair<std::string, std::string> distinct_sizes(Bytes first, Bytes second) {
  if (format_size(first) != format_size(second)) return {format_size(first), format_size(second)};
  return {fmt::format("{} MiB", (first + kMiB - 1) / kMiB), fmt::format("{} MiB", second / kMiB)};
}

// Visual Studio has each tool for two hosts, in bin/Hostx86/TARGET and bin/Hostx64/TARGET.
std::string advice_for_compile(const std::string& tool) {
  constexpr std::string_view kNarrowHost = "/hostx86/";
  const size_t host = to_lower(tool).find(kNarrowHost);
  if (host == std::string::npos)
    return "Split the file, instantiate fewer templates in it, or give it a 64-bit compiler and more memory.";
  return fmt::format(
      "This tool is a 32-bit program, which can use 4 GiB at most. Use {}/Hostx64/{}: run vcvarsall.bat with x64 or "
      "x64_x86, or give CMake -T host=x64.",
      tool.substr(0, host), tool.substr(host + kNarrowHost.size()));
}

class TestExaminer {
 public:
  TestExaminer(const RunRecord& run, const TestRecord& test, std::vector<Finding>& findings)
      : run_(run),
        test_(test),
        findings_(findings),
        verdict_(test.verdict()),
        measured_(run.measurement_of(test)),
        words_(vocabulary_of(run.began)) {}

  void examine() {
    if (!test_.decided || !run_.speaks_for_attempt(test_, test_.decisive())) return;
    const AttemptRecord& last = run_.attempt_of(test_.decisive());
    if (run_.policy().makes_products) return examine_compile(test_.decisive());
    for (const DeviceUse& use : measured_.devices) examine_device(last, use);
    examine_preallocation();
    examine_host();
    if (!test_.decisive().result.value_or(TestResult()).is_part) examine_growth();
    examine_leftovers(last);
    examine_repeats();
    if (run_.policy().is_suite && last.end && last.end->output) examine_output(*last.end->output);
  }

 private:
  void add(FindingKind kind, std::string what, std::string advice) {
    findings_.push_back({kind, test_.listed.source.empty() ? test_.listed.name : test_.listed.source, std::move(what),
                         std::move(advice)});
  }

  // A refusal in a batch is one case's, which may since have run again.
  [[nodiscard]] bool is_told_by_a_ruling(const AttemptRecord& attempt) const {
    return std::ranges::any_of(attempt.tests, [&](TestId test) {
      const Outcome& outcome = run_.tests[test].outcome_in(attempt.id);
      const Grounds& grounds = outcome.grounds;
      return outcome.fate == Fate::kCrowdedOut ||
             (grounds.was_denied_a_rerun() && grounds.obstacle != Obstacle::kRerunAlready);
    });
  }

  void examine_device(const AttemptRecord& attempt, const DeviceUse& use) {
    const DeviceRecord& gpu = run_.devices[use.device];
    const std::string& name = gpu.device.name;
    const Bytes unseen = use.overhead || gpu.device.shares_host_memory ? 0 : std::max(use.allowance, kDriverAllowance);
    if (!use.smallest_refusal) {
      const Bytes took = use.total();
      if (gpu.device.shares_host_memory || took <= gpu.limit) return;
      const auto [needs, has] = distinct_sizes(took, gpu.limit);
      add(FindingKind::kTooBig, fmt::format("It took {} of {}, and this run may reserve {} there.", needs, name, has),
          "It had the device to itself meanwhile. Make it smaller, or give the run more.");
    } else if (use.smallest_refusal->total + unseen > gpu.device.capacity() && verdict_.status != Status::kPassed) {
      const Bytes total = use.smallest_refusal->total;
      const auto [needs, has] =
          distinct_sizes(total > gpu.device.capacity() ? total : total + unseen, gpu.device.capacity());
      add(FindingKind::kTooBig,
          fmt::format("It needs at least {}, and {} has {}, so it cannot fit even alone.", needs, name, has),
          !run_.policy().is_suite ? "That is with all its processes together. If they are tests, `testberth pytest` or "
                                    "`testberth commands` keeps them apart. Otherwise make it smaller."
                                  : fmt::format("Make it smaller, run it on a larger GPU, or {}.", words_.leave_out));
    } else if (!is_told_by_a_ruling(attempt)) {
      std::string what = fmt::format("{} refused it {}.", name, use.smallest_refusal->amount());
      if (attempt.held_outside > 0) {
        what += fmt::format(" Programs outside this run held {} there, and kept it while the test waited.",
                            format_size(attempt.held_outside));
      }
      if (!attempt.outside_holders.empty()) what += " Among them: " + attempt.outside_holders + ".";
      const char* advice = attempt.held_outside > 0
                               ? "Close them, or wait longer for them with --hold-limit."
                               : "See what else was on the GPU: another program, or a fixture's server.";
      add(FindingKind::kRefused, what,
          verdict_.status == Status::kPassed
              ? "It passed all the same: check that it, or a server that it started, did its work."
              : advice);
    }
  }

  // Of what was free, give or take a context.
  [[nodiscard]] bool took_half(const DeviceUse& use) const {
    const Bytes capacity = run_.devices[use.device].device.capacity();
    return !is_probe(use.gauge) && capacity >= 4 * kGiB &&
           std::abs(use.early_peak - capacity / 2) < std::min(400 * kMiB, capacity / 32);
  }

  // Pools that are only sampled take half of what their neighbours have left, which differs from run to run.
  [[nodiscard]] bool may_be_one_of_several_pools() const {
    if (measured_.devices.empty() || is_probe(measured_.devices.front().gauge)) return false;
    return measured_.devices.front().early_peak == measured_.gpu() &&
           std::ranges::any_of(run_.attempts, [this](const AttemptRecord& attempt) {
             return attempt.end && !attempt.end->measurement.devices.empty() &&
                    took_half(attempt.end->measurement.devices.front());
           });
  }

  void examine_pool(const DeviceUse& use, const Device& gpu) {
    if (run_.attempt_of(test_.decisive()).offered > 0 || !run_.policy().is_suite) return;
    add(FindingKind::kPreallocates,
        fmt::format("It sized an allocation by the free memory of {}, and took {}.", gpu.name, format_size(use.peak)),
        "From its next run it is shown a share of that, so that others fit beside it. To choose what it is shown, set "
        "its gpu-memory.");
  }

  void examine_preallocation() {
    if (measured_.devices.empty() || test_.listed.is_sized) return;
    const DeviceUse& use = measured_.devices.front();
    const Device& gpu = run_.devices[use.device].device;
    if (use.sized_by_free_memory) return examine_pool(use, gpu);
    if (took_half(use)) {
      return add(
          FindingKind::kPreallocates,
          fmt::format("In its first moment it took {}, which is half of {}, as a pool that sizes itself by the "
                      "free memory does.",
                      format_size(use.early_peak), gpu.name),
          "If it needs less, give its pool a fixed size, or run with --cuda-probe on. If it needs that much, set "
          "its gpu-memory.");
    }
    // The frameworks that preallocate take three quarters or more, and none of them through Vulkan or OpenCL.
    const bool may_be_a_framework = !is_probe(use.gauge) || use.gauge == Gauge::kCuda;
    if (gpu.is_software || use.early_peak < gpu.capacity() / 100 * (may_be_a_framework ? 74 : 90)) return;
    add(FindingKind::kPreallocates,
        fmt::format("In its first moment it took {}, which is {}% of {}.", format_size(use.early_peak),
                    100 * use.early_peak / gpu.capacity(), gpu.name),
        fmt::format(
            "If it sizes itself by the GPU and needs less, {}set a variable of its own to {{gpu_fraction}}. If it "
            "needs that much, set its gpu-memory.",
            may_be_a_framework ? "let its framework grow on demand (TF_FORCE_GPU_ALLOW_GROWTH=true, "
                                 "XLA_PYTHON_CLIENT_PREALLOCATE=false, FLAGS_allocator_strategy=auto_growth), or "
                               : ""));
  }

  void examine_host() {
    const DeviceRecord& host = run_.devices[kHost];
    const auto [needs, has] = distinct_sizes(measured_.host.value_or(0), host.limit);
    if (measured_.host > host.limit) {
      add(FindingKind::kTooBig, fmt::format("It took {} of host memory, and this run may reserve {}.", needs, has),
          "No test could start beside it. Make it smaller, or give the run more.");
    } else if (verdict_.cause == Cause::kHostOom && verdict_.signal != 0 && measured_.host > host.device.bytes / 2) {
      add(FindingKind::kTooBig,
          fmt::format("It ran out of host memory on its own, having taken {} of the {} that there is.", needs,
                      format_size(host.device.bytes)),
          fmt::format("Make it smaller, give the machine or container more memory, or {}.", words_.leave_out));
    }
  }

  void examine_growth() {
    const DeviceId used = measured_.devices.empty() ? kHost : measured_.devices.front().device;
    const Profile* before = profile_for(test_.listed.profiles, {run_.devices[used].device});
    if (before == nullptr || before->lower_bound || before->traits.was_held) return;
    const auto report = [&](std::string_view memory, Bytes was, Bytes is) {
      add(FindingKind::kGrew,
          fmt::format("Its {} memory grew from {} to {}.", memory, format_size(was), format_size(is)),
          "If that was not meant, see what changed in it. From now on it reserves the new figure.");
    };
    // In a worker, resident memory moves with what earlier tests have imported.
    const Bytes gpu = measured_.gpu().value_or(0);
    if (before->gpu && is_clearly_more_gpu_memory(gpu, *before->gpu) && !before->traits.has_pool &&
        !may_be_one_of_several_pools()) {
      report("GPU", *before->gpu, gpu);
    } else if (!measured_.worker_host && is_clearly_more_host_memory(measured_.host.value_or(0), before->host)) {
      report("host", before->host, measured_.host.value_or(0));
    }
  }

  void examine_compile(const Outcome& outcome) {
    if (verdict_.cause != Cause::kHostOom || !outcome.result) return examine_host();
    const Obstacle obstacle = outcome.grounds.obstacle;
    if (outcome.grounds.was_denied_a_rerun() && obstacle != Obstacle::kRerunAlready) return;  // it was not tried alone
    add(FindingKind::kTooBig,
        fmt::format("It ran out of memory even alone, having taken {}: {}.", format_size(measured_.host.value_or(0)),
                    outcome.result->evidence.text),
        advice_for_compile(run_.attempt_of(outcome).executable));
  }

  void examine_repeats() {
    const size_t failures = test_.failed_repeats();
    if (verdict_.status != Status::kPassed || failures == 0) return;
    const Profile before = test_.listed.profiles.empty() ? Profile() : test_.listed.profiles.front();
    // A history file has no count of passes, only the last verdicts.
    const size_t repeated = before.track.count(TrackRecord::kPassedOnRepeat);
    const size_t flaky_passes = std::max(static_cast<size_t>(before.flaky_passes), repeated);
    const size_t passes =
        std::max(static_cast<size_t>(before.passes), repeated + before.track.count(TrackRecord::kPassed));
    const std::string& log = run_.attempt_of(test_.outcomes.front()).log;
    add(FindingKind::kFlaky,
        fmt::format("It passed only when it was repeated, after {}. That is so for {} of its last {} passing runs.",
                    count_of(failures, "failure"), flaky_passes + 1, passes + 1),
        has_output(log) ? "Compare the logs of its attempts, beginning with " + log
                        : "It printed nothing when it failed. Have it say why, and try --repeat until-fail:20.");
  }

  void examine_output(const OutputFacts& output) {
    constexpr size_t kManyLines = 1000;
    if (output.left_out < kMiB && output.folded_lines < kManyLines && (output.left_out == 0 || output.folded_lines > 0))
      return;
    add(FindingKind::kFlood,
        fmt::format("It printed {}, of which {} is not in its log{}.", format_size(measured_.output_bytes.value_or(0)),
                    format_size(output.left_out),
                    output.folded_lines > 0
                        ? fmt::format(" ({} of progress folded)", count_of(output.folded_lines, "line"))
                        : ""),
        "Make it print less when it has no terminal, or raise --log-limit. Its patterns saw everything.");
  }

  void examine_leftovers(const AttemptRecord& attempt) {
    if (measured_.left_gpu_memory) {
      add(FindingKind::kLeak, "Its GPU memory had not come back some seconds after its last process ended.",
          "Look for a process that is stuck in the driver, as with nvidia-smi. The GPU may need a reset.");
    }
    if (!attempt.end || attempt.end->left_running.empty() || test_.listed.sets_up_fixture) return;
    add(FindingKind::kLeak,
        fmt::format("It left {} running. {}", some_of(attempt.end->left_running),
                    attempt.stop == StopReason::kBackgroundHoldsGpu
                        ? "That held GPU memory which another test needed, so it was ended."
                    : attempt.stop ? "That was ended with the run."
                                   : "That ended by itself later."),
        fmt::format("Have it wait for what it starts.{}", words_.for_servers));
  }

  const RunRecord& run_;
  const TestRecord& test_;
  std::vector<Finding>& findings_;
  Verdict verdict_;
  const Measurement& measured_;
  Vocabulary words_;
};

// A report that failed the test is its cause. Any other would go unread, even that of an attempt which does not count.
void examine_sanitizer_reports(const TestRecord& test, std::vector<Finding>& findings) {
  const auto reported = std::ranges::find_if(test.outcomes, [](const Outcome& outcome) {
    return outcome.result && !outcome.result->evidence.sanitizer_report.empty();
  });
  if (reported == test.outcomes.end() || test.verdict().cause == Cause::kSanitizer) return;
  findings.push_back({FindingKind::kSanitizer, test.listed.name,
                      fmt::format("A sanitizer found a defect in it{}: \"{}\".",
                                  test.verdict().status == Status::kPassed ? ", and it passed all the same" : "",
                                  reported->result->evidence.sanitizer_report),
                      "Its log has the report. To make such a test fail, build with -fno-sanitize-recover=all."});
}

}  // namespace

std::vector<Finding> findings_of(const RunRecord& run) {
  std::vector<Finding> findings = run.budgets.findings;
  for (const TestRecord& test : run.tests) {
    examine_rulings(run, test, findings);
    TestExaminer(run, test, findings).examine();
    examine_gpu_use(run, test, findings);
    examine_sanitizer_reports(test, findings);
    examine_changes(run, test, findings);
  }
  examine_inquiries(run, findings);
  examine_clashes(run, findings);
  examine_splits(run, findings);
  examine_lost_devices(run, findings);
  blame_for_time(run, findings);
  std::ranges::stable_sort(findings, {}, &Finding::kind);
  return findings;
}

}  // namespace testberth::findings
