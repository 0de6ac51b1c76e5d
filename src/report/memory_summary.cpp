#include "report/memory_summary.h"

#include <algorithm>

#include "base/text.h"
#include "report/bottleneck_words.h"
#include "report/device_report.h"
#include "report/inquiry_words.h"
#include "report/largest_tests.h"
#include "report/time_summary.h"

namespace testberth::report {
namespace {

constexpr std::string_view kHeld = "Held until there was room:";
constexpr std::string_view kNewGpuUsers = "New tests that use a GPU, and declare no size:";

std::string section(const Style& style, std::string_view title, const std::string& body) {
  return body.empty() ? "" : fmt::format("\n{}\n{}", style.paint(Colour::kBold, title), body);
}

// Empty for an attempt that its test's verdict tells all about.
std::string course_of(const RunRecord& run, const TestRecord& test, const Outcome& outcome) {
  if (!outcome.fate || !outcome.result) return "";
  const AttemptRecord& attempt = run.attempt_of(outcome);
  if (outcome.is_void_or_evicted()) return std::string(rerun_reason(outcome));
  const Status status = outcome.result->verdict.status;
  if (outcome.fate == Fate::kRepeated) return status == Status::kFailed ? "failed" : "";
  if (!test.decided_by || test.outcomes.size() == 1) return "";
  const std::string& place = !attempt.machine.empty() || attempt.gpus.empty()
                                 ? attempt.machine
                                 : run.devices[attempt.gpus.front()].device.name;
  return fmt::format("{}{}{}{}", name_of(status), place.empty() ? "" : " on ", printable(place),
                     attempt.with_barriers ? " with barriers" : "");
}

std::string reruns(const RunRecord& run, const Style& style) {
  std::string lines;
  for (const TestRecord& test : run.tests) {
    std::vector<std::string> steps;
    if (test.decided && test.outcomes.size() == 1) continue;
    for (const Outcome& outcome : test.outcomes) {
      if (std::string course = course_of(run, test, outcome); !course.empty()) steps.push_back(std::move(course));
    }
    if (steps.empty()) continue;
    const bool alone = run.attempt_of(test.decisive()).alone;
    if (!test.decided_by)
      steps.push_back(test.decided ? fmt::format("{}{}", name_of(test.verdict().status), alone ? " alone" : "")
                                   : "the run ended");
    lines += style.wrap("  ", 4, printable(test.listed.name) + ": " + join(steps, ", then "));
  }
  return lines;
}

std::string unsuited_tests(const RunRecord& run, const Style& style) {
  std::string lines;
  for (const TestRecord& test : run.tests) {
    const Verdict verdict = test.verdict();
    if (verdict.status == Status::kSkipped && verdict.cause == Cause::kUnsupported)
      lines += style.wrap("  ", 4, printable(test.listed.name + ": " + verdict.reason));
  }
  return lines;
}

// In a suite that is known otherwise.
std::string new_gpu_users(const RunRecord& run) {
  std::vector<std::string> names;
  bool knows_any = false;
  for (const TestRecord& test : run.tests) {
    const Bytes gpu = run.measurement_of(test).gpu().value_or(0);
    knows_any |= !test.listed.profiles.empty();
    if (test.listed.profiles.empty() && !test.listed.is_sized && gpu > 0)
      names.push_back(fmt::format("{} ({})", test.listed.name, format_size(gpu)));
  }
  return knows_any && !names.empty() ? printable(some_of(names, 20)) : "";
}

std::string held_tests(const RunRecord& run) {
  constexpr Seconds kLeastShown = 0.1;
  std::vector<std::string> names;
  Seconds in_all = 0;
  for (const TestRecord& test : run.tests) {
    Seconds held = 0;
    for (const Outcome& outcome : test.outcomes) {
      const std::optional<Ended>& end = run.attempt_of(outcome).end;
      if (end && run.speaks_for_attempt(test, outcome)) held += end->measurement.held_seconds;
    }
    if (held < kLeastShown) continue;
    names.push_back(test.listed.name);
    in_all += held;
  }
  return names.empty() ? "" : fmt::format("{} ({} in all)", printable(some_of(names)), format_duration(in_all));
}

// A test that fails may have been too early to be measured, and then the GPU that it had is worth naming.
bool has_used_a_gpu(const RunRecord& run) {
  const bool has_failed = run.failed();
  return std::ranges::any_of(run.attempts, [&](const AttemptRecord& attempt) {
    if (attempt.end && !attempt.end->measurement.devices.empty()) return true;
    return has_failed &&
           std::ranges::any_of(attempt.gpus, [&](DeviceId gpu) { return !run.devices[gpu].device.is_software; });
  });
}

std::string plain_answers(const RunRecord& run, const Style& style) {
  std::string lines;
  for (const auto& [test, inquiry] : run.inquiries) {
    if (const std::string answer = plain_answer_of(inquiry); !answer.empty())
      lines += style.wrap("  ", 4, printable(run.tests[test].listed.name) + ": " + answer);
  }
  return lines;
}

// Findings that differ only in their subjects are told once.
std::string findings_list(const std::vector<Finding>& findings, const Style& style) {
  constexpr size_t kMostSubjects = 10;
  std::map<std::pair<FindingKind, std::string>, std::vector<std::string>> subjects;
  for (const Finding& finding : findings) subjects[{finding.kind, finding.message()}].push_back(finding.subject);
  std::string lines;
  for (const Finding& finding : findings) {
    const auto alike = subjects.extract({finding.kind, finding.message()});
    if (!alike) continue;
    const Colour colour = finding.kind <= FindingKind::kTooBig ? Colour::kRed : Colour::kYellow;
    lines += fmt::format("  {}: {}\n", style.paint(colour, name_of(finding.kind)),
                         printable(some_of(alike.mapped(), kMostSubjects)));
    lines += style.wrap("    ", 4, printable(finding.what)) + style.wrap("    ", 4, printable(finding.advice));
    for (const std::string& line : finding.lines_to_add) lines += "    " + printable(line) + "\n";
  }
  return lines;
}

}  // namespace

std::string_view rerun_reason(Fate fate, Cause cause) {
  if (fate == Fate::kRepeated) return "to be repeated";
  if (fate == Fate::kLost) return "lost with its job";
  if (fate == Fate::kEvicted) return "evicted to make room";
  if (fate == Fate::kFailedAfterHold) return "went wrong while waiting for memory";
  if (fate == Fate::kTimedOutSharing) return "timed out beside other tests";
  if (fate == Fate::kLostDevice) return "lost its GPU beside other tests";
  if (fate == Fate::kTried) return "to be tried once more";
  if (fate == Fate::kLackedGpus) return "may have wanted more GPUs than it saw";
  if (fate == Fate::kLackedRoom) return "lacked memory that it could be given";
  if (fate == Fate::kProbeInTheWay) return "had the CUDA probe in its way";
  if (fate == Fate::kLostWorker) return "lost its worker before it began";
  if (fate == Fate::kUnsplit) return "told no result, so its program ran whole";
  if (fate != Fate::kCrowdedOut) return "set aside";
  if (cause == Cause::kPortBusy) return "found its port taken by another test";
  return cause == Cause::kNoSpace ? "lacked disk space beside other tests" : "lacked memory beside other tests";
}

std::string findings_summary(const RunRecord& run, const std::vector<Finding>& findings, const Style& style) {
  return section(style, "Tried again:", plain_answers(run, style)) +
         section(style, "Findings:", findings_list(findings, style));
}

std::string memory_summary(const RunRecord& run, const std::vector<Finding>& findings, const Style& style) {
  const std::string news = section(style, "Skipped for want of a suitable GPU:", unsuited_tests(run, style)) +
                           section(style, "Heaviest compiles:", heaviest_compiles(run, style)) +
                           section(style, "Slowest compiles:", slowest_compiles(run, style)) +
                           section(style, "Steps of this job:", job_steps(run, style)) +
                           section(style, "Slow for want of a CPU:", starved_tests(run, style)) +
                           section(style, "Why tests failed:", failure_causes(run, style)) +
                           section(style, "Run more than once:", reruns(run, style)) +
                           findings_summary(run, findings, style);
  std::string limit;
  for (const std::string& line : bottleneck_lines(run)) limit += style.wrap("", 2, line);
  const std::string newcomers = new_gpu_users(run);
  const std::string held = held_tests(run);
  const std::string gpus = has_used_a_gpu(run) ? printable(gpus_in_short(run)) : "";

  // A healthy run gets three lines at most.
  if (news.empty() && !run.failed()) {
    std::string sizes = largest_tests_in_short(run);
    if (!held.empty()) sizes = appended(sizes, " ", fmt::format("{} {}.", kHeld, held));
    if (!newcomers.empty()) sizes = appended(sizes, " ", fmt::format("{} {}.", kNewGpuUsers, newcomers));
    if (!gpus.empty()) sizes = appended(sizes, " ", fmt::format("GPUs: {}.", gpus));
    return (sizes.empty() ? "" : style.wrap("", 2, sizes)) + limit;
  }
  const auto indented = [&](const std::string& text) { return text.empty() ? "" : style.wrap("  ", 4, text); };
  return section(style, "GPUs:", indented(gpus)) +
         section(style, "Largest tests, by peak memory:", largest_tests(run, style)) +
         section(style, kHeld, indented(held)) + section(style, kNewGpuUsers, indented(newcomers)) +
         (limit.empty() ? "" : "\n" + limit) + news;
}

}  // namespace testberth::report
