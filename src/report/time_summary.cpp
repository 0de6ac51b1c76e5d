#include "report/time_summary.h"

#include <algorithm>
#include <functional>
#include <map>

#include "base/text.h"
#include "report/attempt_log.h"
#include "report/console.h"
#include "report/summary.h"

namespace testberth::report {
namespace {

constexpr size_t kMostListed = 10;

std::string hang_words(const Hang& hang) {
  const std::string_view doing = activity_words(hang.activity);
  if (hang.stacks.empty()) return fmt::format("{}. There are no stacks: {}.", doing, hang.where);
  return fmt::format("{}{}. Stacks: {}", doing, hang.where.empty() ? "" : ", in " + hang.where, hang.stacks);
}

std::string beside_usual(const std::string& figure, const std::string& usual) {
  return usual.empty() ? figure : fmt::format("{} (usually {})", figure, usual);
}

template <class Figure>
std::string compiles_by(const RunRecord& run, const Style& style, Figure figure) {
  std::vector<const Compile*> measured;
  for (const Compile& compile : run.compiles) {
    if (compile.host_bytes) measured.push_back(&compile);
  }
  std::ranges::stable_sort(measured, std::greater(), figure);
  measured.resize(std::min(measured.size(), kMostListed));
  std::string lines;
  for (const Compile* compile : measured) {
    lines += style.wrap(
        fmt::format("  {:>8} {:>7}  ", format_size(compile->host_bytes.value_or(0)), format_duration(compile->seconds)),
        4,
        printable(compile->source.empty() ? compile->product
                                          : fmt::format("{} ({})", compile->source, compile->product)) +
            (compile->succeeded ? "" : ", which failed"));
  }
  return lines;
}

}  // namespace

std::string failure_causes(const RunRecord& run, const Style& style) {
  std::string lines;
  size_t listed = 0;
  bool is_short_of_space = false;
  for (const TestRecord& test : run.tests) {
    const Verdict verdict = test.verdict();
    if (verdict.status != Status::kFailed || !test.decided) continue;
    const std::optional<TestResult>& result = test.decisive().result;
    const std::optional<Ended>& end = run.attempt_of(test.decisive()).end;
    if (!end || !result || (result->evidence.cause != verdict.cause && !end->hang) || ++listed > 5 * kMostListed)
      continue;
    const std::string why = end->hang ? hang_words(*end->hang) : result->evidence.text;
    lines += style.wrap("  ", 4, printable(fmt::format("{}: {}: {}", test.listed.name, name_of(verdict.cause), why)));
    for (const std::string& note : end->hang ? timing_notes(*end) : std::vector<std::string>())
      lines += style.wrap("    ", 4, note);
    is_short_of_space |= verdict.cause == Cause::kNoSpace;
  }
  if (is_short_of_space)
    lines +=
        style.wrap("  ", 2, "If it is /dev/shm that is full: Docker gives it 64 MiB, unless --shm-size says more.");
  const auto may_be_anothers_doing = [&](const TestRecord& test) {
    return test.verdict().status == Status::kFailed && !run.attempt_of(test.decisive()).neighbours.empty();
  };
  if (run.inquiries.empty() && !run.interrupted && std::ranges::any_of(run.tests, may_be_anothers_doing))
    lines += style.wrap("  ", 2,
                        std::string(lines.empty() ? "No lack of memory or other known cause was seen. " : "") +
                            "To find out whether another test is to blame: testberth why");
  const auto may_lack_a_barrier = [&](const TestRecord& test) {
    const std::vector<DeviceUse>& used = run.measurement_of(test).devices;
    return test.verdict().cause == Cause::kTest && !test.decided_by && !used.empty() &&
           used.front().gauge == Gauge::kVulkan;
  };
  if (std::ranges::none_of(run.tests, may_lack_a_barrier)) return lines;
  return lines +
         style.wrap(
             "  ", 2,
             "If a Vulkan test got wrong results, see whether it lacks a barrier: --rerun-failed --try-barriers");
}

std::string starved_tests(const RunRecord& run, const Style& style) {
  std::multimap<Seconds, std::string, std::greater<>> by_wait;
  for (const TestRecord& test : run.tests) {
    const Measurement& measured = run.measurement_of(test);
    const Seconds waited = measured.cpu_wait_seconds.value_or(0);
    const std::optional<Seconds> usual = run.usual_seconds_of(test);
    if (!measured.was_starved() || waited < 1 || test.listed.case_number > 0 ||
        measured.running_seconds() < 1.3 * usual.value_or(0))
      continue;
    by_wait.emplace(waited,
                    fmt::format("{}: took {}, and waited for a CPU for {} of that", test.listed.name,
                                beside_usual(format_duration(measured.seconds), usual ? format_duration(*usual) : ""),
                                format_duration(waited)));
  }
  std::string lines;
  size_t listed = 0;
  for (const auto& [waited, text] : by_wait)
    lines += ++listed > kMostListed ? "" : style.wrap("  ", 4, printable(text));
  return lines;
}

std::string job_steps(const RunRecord& run, const Style& style) {
  std::string lines;
  for (const Step& step : run.began.steps) {
    std::string text = fmt::format(
        "{}: {}{}", step.name, step.has_ended ? "" : "not ended after ",
        beside_usual(format_duration(step.seconds), step.usual_seconds ? format_duration(*step.usual_seconds) : ""));
    if (step.output_bytes)
      text += ", output " + beside_usual(format_size(*step.output_bytes),
                                         step.usual_output_bytes ? format_size(*step.usual_output_bytes) : "");
    if (step.exit_code != 0) text += fmt::format(", exit code {}", step.exit_code);
    lines += style.wrap(fmt::format("  at {:>6}  ", format_duration(step.start - run.began.steps.front().start)), 4,
                        printable(text));
  }
  return lines;
}

std::string heaviest_compiles(const RunRecord& run, const Style& style) {
  return compiles_by(run, style, &Compile::host_bytes);
}
std::string slowest_compiles(const RunRecord& run, const Style& style) {
  return compiles_by(run, style, &Compile::seconds);
}

}  // namespace testberth::report
