#include "report/ctest_console.h"

#include <algorithm>
#include <map>

#include "base/overloaded.h"
#include "base/text.h"
#include "model/executable_places.h"
#include "platform/conventions.h"
#include "report/attempt_log.h"
#include "report/ctest_words.h"
#include "report/memory_summary.h"

namespace testberth::report {
namespace {

std::string prefix_of(const RunRecord& run, AttemptId attempt) {
  return fmt::format("{}: ", run.tests[run.attempts[attempt].tests.front()].listed.number);
}

std::string percentage_line(const RunRecord& run, size_t total, size_t failed) {
  if (failed == 0 && is_at_least(run.began.cmake_version, 4, 4))
    return fmt::format("\n100% tests passed out of {}\n", total);
  const size_t percent = std::min<size_t>((200 * (total - failed) + total) / (2 * total), failed > 0 ? 99 : 100);
  return fmt::format("\n{}% tests passed, {} tests failed out of {}\n", percent, failed, total);
}

std::string label_times(const RunRecord& run, bool of_subprojects) {
  std::map<std::string, std::pair<Seconds, size_t>> totals;
  size_t width = 0;
  for (const TestRecord& test : run.tests) {
    for (const std::string& label : test.listed.labels) {
      if ((std::ranges::find(run.began.subprojects, label) != run.began.subprojects.end()) != of_subprojects) continue;
      totals[label].first += test.seconds() * test.listed.processors;
      ++totals[label].second;
      width = std::max(width, label.size());
    }
  }
  if (totals.empty()) return "";
  std::string text = of_subprojects ? "\nSubproject Time Summary:" : "\nLabel Time Summary:";
  for (const auto& [label, total] : totals) {
    text += fmt::format("\n{}{} = {:6.2f} sec*proc ({})", harmless(label), std::string(width + 3 - label.size(), ' '),
                        total.first, count_of(total.second, "test"));
  }
  return text + "\n";
}

std::string where_it_was_sought(const std::string& program, const std::string& configuration) {
  std::string text = fmt::format("Could not find executable {}\nLooked in the following places:\n", harmless(program));
  for (const std::string& place : places_for_executable(program, configuration))
    text += fmt::format("{0}\n{0}{1}\n", harmless(place), platform::kConventions.program_suffix);
  return text;
}

std::string hints_after_failure(const RunRecord& run) {
  return fmt::format(
      "Output from these tests are in: {}/Testing/Temporary/LastTest.log\n"
      "Use \"--rerun-failed --output-on-failure\" to re-run the failed cases verbosely.\n",
      run.began.directory);
}

struct VerdictLists {
  std::string passed;
  std::string not_run;
  std::string failed;
  size_t total = 0;
  size_t failures = 0;
};

VerdictLists list_by_verdict(const RunRecord& run) {
  VerdictLists lists;
  for (const TestRecord& test : run.tests) {
    const Verdict verdict = test.verdict();
    if (verdict.is_dropped() && !run.interrupted) continue;  // by --stop-on-failure
    const std::string name = harmless(test.listed.name);
    const std::string entry = fmt::format("\t{:3} - {} ({})", test.listed.number, name, status_word(verdict));
    lists.total += verdict.status == Status::kDisabled ? 0 : 1;
    if (fails_the_run(verdict.status)) {
      ++lists.failures;
      const bool with_labels = !test.listed.labels.empty() && is_at_least(run.began.cmake_version, 3, 31);
      lists.failed +=
          (with_labels ? fmt::format("{:<56} {}", entry, harmless(join(test.listed.labels, " "))) : entry) + "\n";
    } else if (verdict.status == Status::kPassed) {
      lists.passed += "\t" + name + "\n";
    } else {
      lists.not_run += entry + "\n";
    }
  }
  return lists;
}

std::string titled(std::string_view title, const std::string& list) {
  return list.empty() ? "" : fmt::format("\n{}\n{}", title, list);
}

}  // namespace

void CtestConsole::show(const RunRecord& run, const Event& event) {
  std::visit(Overloaded{
                 [&](const RunBegan& began) {
                   for (const ListedTest& test : began.tests)
                     name_width_ = std::max(name_width_, harmless(test.name).size());
                   streams_.out(fmt::format("Test project {}\n", began.directory));
                 },
                 [&](const Start& start) { show_start(run, start); },
                 [&](const Launched& launched) {
                   if (!options_.verbose) return;
                   streams_.out(fmt::format(
                       "{}{}Test timeout computed to be: {}\n",
                       command_lines(tests_[run.attempts[launched.attempt].tests.front()], launched.executable),
                       prefix_of(run, launched.attempt), launched.timeout.value_or(1e7)));
                 },
                 [&](const Settle& settle) { show_results(run, settle); },
                 [&](const TeardownFailed& failed) {
                   if (const TestRecord* test = run.failed_by(failed))
                     show_result(run, *test, test->decisive(), run.decided);
                 },
                 [](const auto& /*other*/) {},
             },
             event);
}

void CtestConsole::show_output(const RunRecord& run, AttemptId attempt, std::string_view output) {
  if (options_.verbose) streams_.out(lines_.add(attempt, prefix_of(run, attempt), output));
}

std::string CtestConsole::start_line(const RunRecord& run, const TestRecord& test) const {
  return (options_.verbose ? fmt::format("test {}\n", test.listed.number) : "") +
         fmt::format("{:>{}}{:>{}}: {}\n", "Start ", 2 * digits_in(run.tests.size()) + 8, test.listed.number,
                     digits_in(static_cast<size_t>(run.tests.back().listed.number)), harmless(test.listed.name));
}

void CtestConsole::show_start(const RunRecord& run, const Start& start) const {
  const TestRecord& test = run.tests[start.tests.front()];
  const size_t count = test.outcomes.size();
  if (test.listed.case_number > 0 || (count > 1 && test.outcomes[count - 2].fate != Fate::kRepeated)) return;
  std::string text = start_line(run, test);
  if (!start.failed_setups.empty()) {
    text += "Failed test dependencies:";
    for (const TestId setup : start.failed_setups) text += " " + harmless(run.tests[setup].listed.name);
    text += "\n";
  }
  streams_.out(text);
}

void CtestConsole::show_results(const RunRecord& run, const Settle& settle) {
  if (options_.verbose) streams_.out(lines_.finish(settle.attempt, prefix_of(run, settle.attempt)));
  size_t place =
      run.decided - static_cast<size_t>(std::ranges::count(settle.rulings, Fate::kStands, &TestRuling::fate));
  for (const TestRuling& ruling : settle.rulings) {
    const TestRecord& test = run.tests[ruling.test];
    if (ruling.fate == Fate::kStands) show_result(run, test, test.decisive(), ++place);
    if (ruling.fate == Fate::kRepeated) show_result(run, test, test.outcome_in(settle.attempt), place + 1);
  }
}

void CtestConsole::show_result(const RunRecord& run, const TestRecord& test, const Outcome& outcome,
                               size_t place) const {
  if (!outcome.result) return;
  const std::string name = harmless(test.listed.name);
  const Verdict& verdict = outcome.result->verdict;
  if (test.listed.case_number > 0) streams_.out(start_line(run, test));
  if (verdict.reason.starts_with(kNoExecutable))
    streams_.out(where_it_was_sought(verdict.reason.substr(kNoExecutable.size()), options_.configuration));
  if (verdict.status == Status::kNotRun) streams_.error(harmless_lines(verdict.reason) + "\n");

  // Of a test that is repeated, ctest counts only the last run of until-fail, and only the first of the others.
  const auto earlier =
      std::ranges::count(test.outcomes, Fate::kRepeated, &Outcome::fate) - (outcome.fate == Fate::kRepeated ? 1 : 0);
  const Repeat repeat = test.listed.repeat;
  const bool is_counted = earlier == (repeat.mode == RepeatMode::kUntilFail ? repeat.times - 1 : 0);
  const std::string count = fmt::format("{:>{}}/{}", place, digits_in(run.tests.size()), run.tests.size());
  streams_.out(fmt::format("{} {} {} {}{}{:6.2f} sec\n", is_counted ? count : "   ",
                           numbered(test.listed.number, run.tests.back().listed.number), name,
                           std::string(name_width_ + 3 - name.size(), '.'), result_words(verdict),
                           outcome.result->seconds));
  if (options_.output_on_failure && !options_.verbose && verdict.status == Status::kFailed) {
    print_log(log_of(run, outcome), streams_.out);
    streams_.out("\n");
  }
}

void CtestConsole::summarize(const RunRecord& run, const std::vector<Finding>& findings) {
  const auto [passed, not_run, failed, total, failures] = list_by_verdict(run);
  if (total == 0) {
    if (options_.has_own_lines && (!findings.empty() || !run.compiles.empty()))
      streams_.out(memory_summary(run, findings, Style()));
    if (options_.no_tests != NoTests::kIgnored) streams_.error("No tests were found!!!\n");
    return;
  }
  streams_.out(titled("The following tests passed:", options_.verbose && options_.filtered_by_name ? passed : "") +
               percentage_line(run, total, failures) + (options_.subproject_summary ? label_times(run, true) : "") +
               (options_.label_summary ? label_times(run, false) : "") +
               fmt::format("\nTotal Test time (real) = {:6.2f} sec\n", run.seconds) +
               titled("The following tests did not run:", not_run) + titled("The following tests FAILED:", failed) +
               (options_.has_own_lines ? memory_summary(run, findings, Style()) : ""));
  if (failures == 0 || run.began.suite_kind != SuiteKind::kCtest) return;
  streams_.error("Errors while running CTest\n" + (options_.output_on_failure ? "" : hints_after_failure(run)));
}

}  // namespace testberth::report
