#include "cli/report_command.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/text.h"
#include "cli/build_record.h"
#include "cli/history_store.h"
#include "cli/job.h"
#include "cli/preparation.h"
#include "cli/reports.h"
#include "cli/run_command.h"
#include "cli/terminal.h"
#include "findings/findings.h"
#include "journal/journal.h"
#include "report/attempt_log.h"
#include "report/memory_summary.h"
#include "report/time_summary.h"
#include "run/run_folder.h"
#include "shards/merge.h"

namespace testberth::cli {
namespace {

Ending show_log(const RunRecord& run, const std::string& name) {
  std::vector<std::string_view> names;
  for (const TestRecord& test : run.tests) {
    names.emplace_back(test.listed.name);
    if (test.listed.name != name) continue;
    if (test.attempts.empty()) return refuse({name + " did not start in this run"}, kExitUsage);
    const Result<> printed = report::print_timed_log(run.attempt_for(test, test.decisive()), print);
    return printed ? Ending() : refuse(printed.error(), kExitUsage);
  }
  return refuse({fmt::format("this run has no test named {}{}", name, suggestion(name, names))}, kExitUsage);
}

// Of a build or a job that ran no tests here.
Ending report_without_tests(RunRecord job, const Options& options, const Error& why_none) {
  BuildRecord build = read_build_record(options.test_dir);
  job.compiles = std::move(build.compiles);
  if ((job.compiles.empty() && job.began.steps.empty()) || !options.log_of.empty()) return refuse(why_none, kExitUsage);
  return conclude(job, options, nullptr, std::move(build.findings));
}

// What is wrong with the history file is told when it is updated.
void complete_steps(RunRecord& run, const Options& options, const ctest::BuildTree& tree) {
  update_steps(run, options.environment);
  if (!run.began.steps.empty())
    run.began.steps = HistoryStore(options, tree, [](const std::string& /*message*/) {
                      }).with_usual_figures(std::move(run.began.steps));
}

}  // namespace

Ending report_run(Options options) {
  const ctest::BuildTree tree =
      ctest::open_build_tree(options.test_dir, options.configuration, {}, false).value_or(ctest::BuildTree());
  const auto settings = read_settings(options, tree);
  if (!settings) return refuse(settings.error(), kExitUsage);
  options.output_journal.clear();
  if (const auto writable = check_reports(options); !writable) return refuse(writable.error(), kExitUsage);
  const std::vector<Test> no_commands;
  const auto console = make_console(options, no_commands);
  const auto show = [&](const RunRecord& so_far, const Event& event) {
    if (options.log_of.empty()) console->show(so_far, event);
  };
  if (!options.operands.empty()) {
    auto merged = shards::merge_journals(options.operands, show);
    if (!merged) return refuse(merged.error(), kExitUsage);
    if (!options.log_of.empty()) return show_log(merged->run, options.log_of);
    if (options.operands.size() == 1) complete_steps(merged->run, options, tree);
    const Ending ending = conclude(merged->run, options, console.get());
    return merged->gap ? refuse(*merged->gap, kExitFailure) : ending;
  }
  const auto path = run::RunFolder::last_journal_in(options.test_dir);
  RunRecord job{.began = {.configuration = tree.build_type}, .devices = {{}}};
  complete_steps(job, options, tree);
  job.ended = !job.job_was_cut;
  if (!path) return report_without_tests(std::move(job), options, path.error());

  // A job that died before its tests must not show those of the last one in this folder.
  if (job.job_was_cut && options.log_of.empty()) {
    const auto last = journal::read_journal(*path, [](const RunRecord& /*so_far*/, const Event& /*event*/) {});
    if (last && last->began.job != job.began.job) return report_without_tests(std::move(job), options, {});
  }
  auto run = journal::read_journal(*path, show);
  if (!run) return refuse(run.error(), kExitUsage);
  if (!options.log_of.empty()) return show_log(*run, options.log_of);
  BuildRecord build = read_build_record(options.test_dir);
  run->compiles = std::move(build.compiles);
  complete_steps(*run, options, tree);
  return conclude(*run, options, console.get(), std::move(build.findings));
}

}  // namespace testberth::cli
