#include "report/memory_summary.h"

#include <algorithm>

#include "core/text.h"

namespace testberth::report {
namespace {

constexpr size_t kLargestShown = 5;

std::string section(const Style& style, std::string_view title, const std::string& body) {
  return body.empty() ? "" : fmt::format("\n{}\n{}", style.paint(Colour::kBold, title), body);
}

std::string largest_tests(const RunRecord& run, const Style& style) {
  std::vector<std::tuple<Bytes, Bytes, const TestRecord*>> sizes;
  for (const TestRecord& test : run.tests) {
    const Measurement& measured = run.measurement_of(test);
    // A batch of cases is listed once.
    if (measured.host && &run.tests[run.attempts[test.attempts.back()].test] == &test)
      sizes.emplace_back(measured.gpu().value_or(0), *measured.host, &test);
  }
  const bool any_gpu = std::ranges::any_of(sizes, [](const auto& size) { return std::get<0>(size) > 0; });
  std::ranges::stable_sort(sizes, std::greater(),
                           [](const auto& size) { return std::max(std::get<0>(size), std::get<1>(size)); });
  sizes.resize(std::min(sizes.size(), kLargestShown));
  std::string lines;
  for (const auto& [gpu, host, test] : sizes) {
    const char* unused = run.measurement_of(*test).gpu() ? "no" : "unknown";
    const std::string on_gpu =
        any_gpu ? fmt::format("  {:>8} GPU", run.measurement_of(*test).devices.empty() ? unused : format_size(gpu))
                : "";
    lines += style.wrap(fmt::format("{}  {:>8} host  ", on_gpu, format_size(host)), 4, printable(test->listed.name));
  }
  return lines;
}

std::string reruns(const RunRecord& run, const Style& style) {
  std::string lines;
  for (const TestRecord& test : run.tests) {
    std::vector<std::string> steps;
    for (const AttemptId id : test.attempts) {
      const AttemptRecord& attempt = run.attempts[id];
      if (attempt.is_void() || attempt.fate == Fate::kEvicted) steps.emplace_back(rerun_reason(*attempt.fate));
      if (attempt.fate == Fate::kRepeated && attempt.end && attempt.end->verdict.status == Status::kFailed)
        steps.emplace_back("failed");
    }
    if (steps.empty()) continue;
    const bool alone = run.attempts[test.attempts.back()].alone;
    steps.push_back(test.decided ? fmt::format("{}{}", name_of(run.verdict_of(test).status), alone ? " alone" : "")
                                 : "the run ended");
    lines += style.wrap("  ", 4, printable(test.listed.name) + ": " + join(steps, ", then "));
  }
  return lines;
}

std::string findings_list(const std::vector<Finding>& findings, const Style& style) {
  std::string lines;
  for (const Finding& finding : findings) {
    const Colour colour = finding.kind == FindingKind::kTooBig ? Colour::kRed : Colour::kYellow;
    lines += fmt::format("  {}: {}\n", style.paint(colour, name_of(finding.kind)), printable(finding.subject));
    lines += style.wrap("    ", 4, printable(finding.what)) + style.wrap("    ", 4, printable(finding.advice));
  }
  return lines;
}

}  // namespace

std::string_view rerun_reason(Fate fate) {
  if (fate == Fate::kRepeated) return "to be repeated";
  if (fate == Fate::kEvicted) return "evicted to make room";
  if (fate == Fate::kFailedAfterHold) return "failed after waiting for memory";
  if (fate == Fate::kTimedOutSharing) return "timed out while sharing a GPU";
  return "lacked memory beside other tests";
}

std::string memory_summary(const RunRecord& run, const std::vector<Finding>& findings, const Style& style) {
  return section(style, "Largest tests, by peak memory:", largest_tests(run, style)) +
         section(style, "Run more than once:", reruns(run, style)) +
         section(style, "Findings:", findings_list(findings, style));
}

}  // namespace testberth::report
