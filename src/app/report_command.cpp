#include "app/report_command.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "app/build_record.h"
#include "app/conclusion.h"
#include "app/history_store.h"
#include "app/job.h"
#include "app/output.h"
#include "app/reports.h"
#include "app/source_choice.h"
#include "base/text.h"
#include "findings/findings.h"
#include "journal/journal.h"
#include "report/attempt_log.h"
#include "report/memory_summary.h"
#include "report/time_summary.h"
#include "run/run_folder.h"
#include "shards/merge.h"

namespace testberth::app {
namespace {

Ending show_log(const RunRecord& run, const std::string& name) {
  std::vector<std::string_view> names;
  for (const TestRecord& test : run.tests) {
    names.emplace_back(test.listed.name);
    if (test.listed.name != name) continue;
    if (test.outcomes.empty()) return refuse({name + " did not start in this run"}, kExitUsage);
    const Result<> printed = report::print_timed_log(report::log_of(run, test.decisive()), print);
    return printed ? Ending() : refuse(printed.error(), kExitUsage);
  }
  return refuse({fmt::format("this run has no test named {}{}", name, suggestion(name, names))}, kExitUsage);
}

// Of a build or a job that ran no tests here.
Ending report_without_tests(RunRecord job, const Options& options, const suite::Workspace& workspace,
                            const Conclusion& conclusion) {
  BuildRecord build = read_build_record(workspace);
  job.compiles = std::move(build.compiles);
  if ((job.compiles.empty() && job.began.steps.empty()) || !options.log_of.empty())
    return refuse({fmt::format("testberth has not run in {}; name a journal, or a build folder with --test-dir",
                               options.test_dir)},
                  kExitUsage);
  return conclude(job, options, conclusion, nullptr, std::move(build.findings));
}

// What is wrong with the history file is told when it is updated.
void complete_steps(RunRecord& run, const Options& options, const suite::Workspace& workspace) {
  update_steps(run, options.environment);
  if (!run.began.steps.empty())
    run.began.steps = HistoryStore(options, workspace, [](const std::string& /*message*/) {
                      }).with_usual_figures(std::move(run.began.steps));
}

}  // namespace

Ending report_run(const Options& options) {
  const auto source = open_source(options, false);
  suite::Workspace workspace = source ? (*source)->workspace() : suite::Workspace{.directory = options.test_dir};
  workspace.records_folder = records_folder_of(options);
  Conclusion conclusion{.reports = options.reports,
                        .no_tests_is_error = options.console.no_tests == report::NoTests::kError};
  conclusion.reports.journal.clear();  // the settings may name one, for runs
  if (const auto writable = check_reports(options, conclusion.reports); !writable)
    return refuse(writable.error(), kExitUsage);
  const std::vector<Test> no_commands;
  const auto console = make_console(options, no_commands);
  const auto show = [&](const RunRecord& so_far, const Event& event) {
    if (options.log_of.empty()) console->show(so_far, event);
  };
  if (!options.operands.empty()) {
    auto merged = shards::merge_journals(options.operands, show);
    if (!merged) return refuse(merged.error(), kExitUsage);
    if (!options.log_of.empty()) return show_log(merged->run, options.log_of);
    if (options.operands.size() == 1) complete_steps(merged->run, options, workspace);
    const Ending ending = conclude(merged->run, options, conclusion, console.get());
    return merged->gap ? refuse(*merged->gap, kExitFailure) : ending;
  }
  const auto path = run::RunFolder::last_journal_in(workspace.records_folder);
  RunRecord job{.began = {.configuration = workspace.build_type}, .devices = {{}}};
  complete_steps(job, options, workspace);
  job.ended = !job.job_was_cut;
  if (!path) return report_without_tests(std::move(job), options, workspace, conclusion);

  // A job that died before its tests must not show those of the last one in this folder.
  if (job.job_was_cut && options.log_of.empty()) {
    const auto last = journal::read_journal(*path, [](const RunRecord& /*so_far*/, const Event& /*event*/) {});
    if (last && last->began.job != job.began.job)
      return report_without_tests(std::move(job), options, workspace, conclusion);
  }
  auto run = journal::read_journal(*path, show);
  if (!run) return refuse(run.error(), kExitUsage);
  if (!options.log_of.empty()) return show_log(*run, options.log_of);
  BuildRecord build = read_build_record(workspace);
  run->compiles = std::move(build.compiles);
  complete_steps(*run, options, workspace);
  return conclude(*run, options, conclusion, console.get(), std::move(build.findings));
}

}  // namespace testberth::app
