#include "judge/findings.h"

#include <algorithm>

#include "core/text.h"
#include "judge/blame.h"
#include "judge/gpu_findings.h"

namespace testberth::judge {
namespace {

// Two sizes that must not read the same.
std::pair<std::string, std::string> distinct_sizes(Bytes first, Bytes second) {
  if (format_size(first) != format_size(second)) return {format_size(first), format_size(second)};
  return {fmt::format("{} MiB", (first + kMiB - 1) / kMiB), fmt::format("{} MiB", second / kMiB)};
}

class TestExaminer {
 public:
  TestExaminer(const RunRecord& run, const TestRecord& test, std::vector<Finding>& findings)
      : run_(run),
        test_(test),
        findings_(findings),
        verdict_(run.verdict_of(test)),
        measured_(run.measurement_of(test)) {}

  void examine() {
    // What a batch of cases took is told once, of its first.
    const auto is_own = [this](AttemptId id) { return &run_.tests[run_.attempts[id].test] == &test_; };
    for (const AttemptId id : test_.attempts) {
      if (is_own(id)) examine_rerun(run_.attempts[id]);
    }
    if (!test_.decided || !is_own(test_.decisive())) return;
    const AttemptRecord& last = run_.attempts[test_.decisive()];
    if (run_.began.role == Role::kCompile) return examine_compile(last);
    for (const DeviceUse& use : measured_.devices) examine_device(last, use);
    examine_preallocation();
    examine_host();
    if (test_.listed.case_number == 0) examine_growth();
    examine_leftovers(last);
    examine_repeats();
    if (last.end && last.end->output) examine_output(*last.end->output);
  }

 private:
  void add(FindingKind kind, std::string what, std::string advice) {
    findings_.push_back({kind, test_.listed.source.empty() ? test_.listed.name : test_.listed.source, std::move(what),
                         std::move(advice)});
  }

  // The neighbours that took more than they had reserved at their start, and else all of them.
  [[nodiscard]] std::string blame(const AttemptRecord& attempt, bool on_host) const {
    std::vector<std::pair<Bytes, std::string>> outgrown;
    std::vector<std::string> names;
    for (const AttemptId id : attempt.neighbours) {
      const AttemptRecord& other = run_.attempts[id];
      names.push_back(run_.name_of(other));
      if (!other.end || attempt.fate == Fate::kTimedOutSharing) continue;
      const Measurement& took = other.end->measurement;
      const PoolId pool = on_host || took.devices.empty() ? kHost : took.devices.front().device;
      const Bytes peak = (on_host ? took.host : took.gpu()).value_or(0);
      const Bytes reserved = in_pool(other.first_reserved, pool);
      if (peak <= reserved) continue;
      outgrown.emplace_back(peak - reserved,
                            fmt::format("{} (took {}, {})", names.back(), format_size(peak),
                                        reserved > 0 ? "had reserved " + format_size(reserved) : "unforeseen"));
    }
    std::string strangers =
        attempt.strangers.empty() ? "" : "Other jobs ran " + some_of(attempt.strangers) + " beside it.";
    if (names.empty()) return strangers;
    if (outgrown.empty()) return "It ran beside " + some_of(names) + "." + (strangers.empty() ? "" : " " + strangers);
    std::ranges::sort(outgrown, std::greater());
    names.clear();
    for (const auto& [excess, text] : outgrown) names.push_back(text);
    return "These outgrew their reservations beside it: " + some_of(names) + "." +
           (strangers.empty() ? "" : " " + strangers);
  }

  void examine_rerun(const AttemptRecord& attempt) {
    if (!attempt.end || !attempt.is_void() || attempt.fate == Fate::kLackedGpus || attempt.fate == Fate::kLostDevice ||
        attempt.fate == Fate::kLost)
      return;
    const Ended& end = *attempt.end;
    // The same again, with no neighbour, was the test's own doing.
    if (test_.decided && verdict_.status == end.verdict.status && verdict_.cause == end.verdict.cause) return;
    const std::string rerun =
        test_.decided ? fmt::format("Run alone, it {}.",
                                    verdict_.status == Status::kSkipped ? "was skipped" : name_of(verdict_.status))
                      : "The run ended before it could run alone.";
    const std::string neighbours = blame(attempt, end.evidence.cause == Cause::kHostOom);
    if (attempt.fate == Fate::kTimedOutSharing) {
      const std::string why = end.measurement.was_starved()
                                  ? fmt::format(", having waited for a CPU for {} of its {}",
                                                format_duration(end.measurement.cpu_wait_seconds.value_or(0)),
                                                format_duration(end.measurement.seconds))
                                  : " while sharing a GPU";
      add(FindingKind::kContention, fmt::format("It timed out{}. {} {}", why, neighbours, rerun),
          "From now on it runs by itself. To let it share again, raise its TIMEOUT or give it PROCESSORS, and have the "
          "history forget it.");
    } else if (attempt.fate == Fate::kLackedRoom) {
      add(FindingKind::kCrowdedOut,
          fmt::format(
              "It lacked memory on the GPU or within the size that it was given: {}. It was run again with more.",
              end.evidence.text),
          "Its size is known now. To say so beforehand, set its gpu-memory.");
    } else if (end.evidence.cause == Cause::kDeviceOom && test_.decided && measured_.gpu().value_or(0) == 0) {
      add(FindingKind::kCrowdedOut, fmt::format("It lacked memory: {}. {} {}", end.evidence.text, neighbours, rerun),
          "Its GPU memory cannot be measured here, so it runs alone from now on. `testberth devices` shows what was "
          "found.");
    } else if (attempt.fate == Fate::kFailedAfterHold) {
      add(FindingKind::kCrowdedOut,
          fmt::format("It went wrong after {} waited for memory. {} {}",
                      end.measurement.held_seconds > 0 ? "it" : "its server", neighbours, rerun),
          "Its size is known now, so it should not wait again. If it fails without waiting, the fault is its own: "
          "see " +
              attempt.log);
    } else {
      add(FindingKind::kCrowdedOut, fmt::format("It lacked memory: {}. {} {}", end.evidence.text, neighbours, rerun),
          "Keep the history between runs. If it happens again, something takes memory that testberth cannot hold "
          "back: leave more free with --gpu-limit or --host-limit.");
    }
  }

  void examine_device(const AttemptRecord& attempt, const DeviceUse& use) {
    const DeviceRecord& gpu = run_.devices[use.device];
    const std::string& name = gpu.device.name;
    const Bytes unseen = use.overhead || gpu.device.shares_host_memory ? 0 : kDriverAllowance;
    if (!use.smallest_refusal) {
      const Bytes took = use.peak + use.overhead.value_or(0);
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
          "Make it smaller, run it on a larger GPU, or leave it out here with -E.");
    } else {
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

  void examine_preallocation() {
    if (measured_.devices.empty() || test_.listed.is_sized) return;
    const DeviceUse& use = measured_.devices.front();
    const Device& gpu = run_.devices[use.device].device;
    if (gpu.is_software || use.early_peak < gpu.capacity() / 10 * 7) return;
    add(FindingKind::kPreallocates,
        fmt::format("In its first moment it took {}, which is {}% of {}.", format_size(use.early_peak),
                    100 * use.early_peak / gpu.capacity(), gpu.name),
        "If it needs less, make its framework grow on demand: TF_FORCE_GPU_ALLOW_GROWTH=true, "
        "XLA_PYTHON_CLIENT_PREALLOCATE=false, "
        "FLAGS_allocator_strategy=auto_growth, or a variable of its own set to {gpu_fraction}. If it needs that much, "
        "set its gpu-memory.");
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
          "Make it smaller, give the machine or container more memory, or leave it out here with -E.");
    }
  }

  void examine_growth() {
    const DeviceId used = measured_.devices.empty() ? kHost : measured_.devices.front().device;
    const Profile* before = profile_for(test_.listed.profiles, {run_.devices[used].device});
    if (before == nullptr || before->lower_bound) return;
    const auto report = [&](std::string_view memory, Bytes was, Bytes is) {
      add(FindingKind::kGrew,
          fmt::format("Its {} memory grew from {} to {}.", memory, format_size(was), format_size(is)),
          "If that was not meant, see what changed in it. From now on it reserves the new figure.");
    };
    // Allocations repeat to the byte. Resident memory moves with caches, threads and the moment of sampling.
    const Bytes gpu = measured_.gpu().value_or(0);
    if (before->gpu && gpu > *before->gpu + std::max(*before->gpu / 10, 16 * kMiB)) {
      report("GPU", *before->gpu, gpu);
    } else if (measured_.host > before->host + std::max(before->host / 2, 64 * kMiB)) {
      report("host", before->host, measured_.host.value_or(0));
    }
  }

  void examine_compile(const AttemptRecord& attempt) {
    if (verdict_.cause != Cause::kHostOom || !attempt.end) return examine_host();
    add(FindingKind::kTooBig,
        fmt::format("It ran out of memory even alone, having taken {}: {}.", format_size(measured_.host.value_or(0)),
                    attempt.end->evidence.text),
        "Split the file, instantiate fewer templates in it, or give it a 64-bit compiler and more memory.");
  }

  void examine_repeats() {
    const size_t failures = run_.failed_repeats_of(test_);
    if (verdict_.status != Status::kPassed || failures == 0) return;
    const Profile before = test_.listed.profiles.empty() ? Profile() : test_.listed.profiles.front();
    add(FindingKind::kFlaky,
        fmt::format("It passed only when it was repeated, after {}. That is so for {} of its last {} passing runs.",
                    count_of(failures, "failure"), before.flaky_passes + 1, before.passes + 1),
        "Compare the logs of its attempts, beginning with " + run_.attempts[test_.attempts.front()].log);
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
                    attempt.stop == StopReason::kLeftoversHoldGpu
                        ? "That held GPU memory which no test had a use for, so it was ended."
                    : attempt.stop ? "That was ended with the run."
                                   : "That ended by itself later."),
        "Have the test wait for what it starts. If it is a server for other tests, make the test a FIXTURES_SETUP.");
  }

  const RunRecord& run_;
  const TestRecord& test_;
  std::vector<Finding>& findings_;
  Verdict verdict_;
  const Measurement& measured_;
};

}  // namespace

std::vector<Finding> findings_of(const RunRecord& run) {
  std::vector<Finding> findings = run.budgets.findings;
  for (const TestRecord& test : run.tests) {
    TestExaminer(run, test, findings).examine();
    examine_gpu_use(run, test, findings);
  }
  examine_lost_devices(run, findings);
  blame_for_time(run, findings);
  std::ranges::stable_sort(findings, {}, &Finding::kind);
  return findings;
}

}  // namespace testberth::judge
