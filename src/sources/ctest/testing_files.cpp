#include "sources/ctest/testing_files.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "report/attempt_log.h"
#include "report/console.h"
#include "report/ctest_words.h"

namespace testberth::ctest {
namespace {

constexpr std::string_view kRule = "----------------------------------------------------------\n";

std::string numbered_names(const RunRecord& run, bool (*is_listed)(const Verdict&)) {
  std::string lines;
  int last = 0;  // the cases of a test share a line
  for (const TestRecord& test : run.tests) {
    const ListedTest& listed = test.listed;
    if (!is_listed(test.verdict()) || std::exchange(last, listed.number) == listed.number) continue;
    lines += fmt::format("{}:{}\n", listed.number, listed.ctest_name());
  }
  return lines;
}

std::string entry_foot(const RunRecord& run, const AttemptRecord& attempt, const Ended& end, const std::string& name) {
  const Verdict result = run.gravest_outcome_of(attempt).result.value_or(TestResult()).verdict;
  const Seconds seconds = end.measurement.seconds;
  const auto whole = static_cast<int>(seconds);
  const bool passed = !fails_the_run(result.status);
  const std::string verdict = result.reason.empty()
                                  ? (passed ? "Test Passed." : "Test Failed.")
                                  : fmt::format("Test {} Reason:\n{}", passed ? "Pass" : "Fail", result.reason);
  return fmt::format(
      "<end of output>\nTest time = {0:6.2f} sec\n{1}{2}\n\"{3}\" end time: {4}\n\"{3}\" time elapsed: "
      "{5:02}:{6:02}:{7:02}\n{1}\n",
      seconds, kRule, verdict, name, report::ctest_date(run, attempt.start + seconds), whole / 3600, whole / 60 % 60,
      whole % 60);
}

}  // namespace

void print_last_test_log(const RunRecord& run, const std::vector<Test>& tests,
                         const std::function<void(std::string_view)>& print) {
  print(fmt::format("Start testing: {}\n{}", report::ctest_date(run, 0), kRule));
  for (const AttemptRecord& attempt : run.attempts) {
    if (!attempt.end) continue;
    const Test& test = tests[attempt.tests.front()];
    std::string command = "\"" + attempt.executable + "\"";
    for (size_t i = 1; attempt.launched && i < test.command.size(); ++i) command += " \"" + test.command[i] + "\"";
    print(fmt::format(
        "{0}/{1} Testing: {2}\n{0}/{1} Test: {2}\nCommand: {3}\nDirectory: {4}\n\"{2}\" start time: {5}\nOutput:\n{6}",
        test.number, tests.back().number, test.name, command, test.directory, report::ctest_date(run, attempt.start),
        kRule));
    report::print_log(report::log_of(run, attempt), print);
    print(entry_foot(run, attempt, *attempt.end, test.name));
  }
  print(fmt::format("End testing: {}\n", report::ctest_date(run, run.seconds)));
}

std::string failed_tests_log(const RunRecord& run) {
  return numbered_names(run,
                        [](const Verdict& verdict) { return fails_the_run(verdict.status) && !verdict.is_dropped(); });
}

std::string disabled_tests_log(const RunRecord& run) {
  return numbered_names(run, [](const Verdict& verdict) {
    return verdict.status == Status::kDisabled || verdict.status == Status::kSkipped;
  });
}

std::set<std::string> names_in_log(std::string_view log) {
  std::set<std::string> names;
  for (const std::string_view line : split(log, '\n')) names.emplace(line.substr(line.find(':') + 1));
  return names;
}

std::string cost_data(const RunRecord& run, std::string_view old_data) {
  std::map<std::string_view, std::pair<std::int64_t, Seconds>> costs;  // passing runs, and their mean time
  for (const std::string_view line : split(old_data, '\n')) {
    const size_t last = line.rfind(' ');
    const size_t before =
        last == std::string_view::npos || last == 0 ? std::string_view::npos : line.rfind(' ', last - 1);
    if (line == "---") break;
    if (before == std::string_view::npos) continue;
    costs[line.substr(0, before)] = {
        std::clamp<std::int64_t>(parse_integer(line.substr(before, last - before)).value_or(0), 0, 1'000'000),
        parse_duration(line.substr(last)).value_or(0)};
  }
  std::string failed = "---\n";
  for (const TestRecord& test : run.tests) {
    const Verdict verdict = test.verdict();
    auto& [runs, mean] = costs[test.listed.name];
    if (verdict.status == Status::kPassed) mean += (test.seconds() - mean) / static_cast<double>(++runs);
    if (fails_the_run(verdict.status) && !verdict.is_dropped()) failed += test.listed.name + "\n";
  }
  std::string lines;
  for (const auto& [name, cost] : costs) lines += fmt::format("{} {} {:.6f}\n", name, cost.first, cost.second);
  return lines + failed;
}

}  // namespace testberth::ctest
