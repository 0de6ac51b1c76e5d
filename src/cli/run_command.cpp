#include "cli/run_command.h"

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "attempt/preflight.h"
#include "attempt/test_environment.h"
#include "base/text.h"
#include "cli/budget_check.h"
#include "cli/cluster_commands.h"
#include "cli/deadline.h"
#include "cli/explain.h"
#include "cli/github_actions.h"
#include "cli/job.h"
#include "cli/places.h"
#include "cli/preparation.h"
#include "cli/reports.h"
#include "cli/terminal.h"
#include "findings/findings.h"
#include "os/signals.h"
#include "report/command_console.h"
#include "report/ctest_words.h"
#include "report/listing.h"
#include "report/memory_summary.h"
#include "run/runner.h"

namespace testberth::cli {
namespace {

namespace fs = std::filesystem;

std::string expectation_line(const Test& test, const suite::Expectation& expected) {
  std::vector<std::string> figures;
  if (expected.gpu) figures.push_back(format_size(*expected.gpu) + " of GPU memory");
  if (expected.host) figures.push_back(format_size(*expected.host) + " of host memory");
  if (expected.seconds) figures.push_back(format_duration(*expected.seconds));
  const bool is_declared = test.gpu_memory || test.host_memory;
  const char* source = expected.is_measured ? "measured in earlier runs"
                       : is_declared        ? "declared"
                                            : "it has not run yet";
  return fmt::format("{}: Expected need: {} ({})\n", test.number, figures.empty() ? "unknown" : join(figures, ", "),
                     source);
}

void list_tests(const Options& options, const ctest::BuildTree& tree, const std::vector<Test>& tests,
                history::History& history) {
  const auto executable_of = [&](const Test& test) {
    return attempt::find_executable(test, tree.configuration, options.environment).value_or("");
  };
  if (options.listing == Listing::kJson) return print(report::json_listing(tests, executable_of));
  const report::TestToText details = [&](const Test& test) {
    return report::command_lines(test, executable_of(test)) + expectation_line(test, expectation_of(test, history)) +
           (test.labels.empty() ? "" : "Labels: " + join(test.labels, " ") + "\n");
  };
  print(fmt::format("Test project {}\n", tree.directory));
  print(options.listing == Listing::kLabels ? report::label_listing(tests)
                                            : report::listing(tests, options.console.verbose ? details : nullptr));
}

Ending run_suite(const Options& options, const ctest::BuildTree& tree, suite::Suite& suite, HistoryStore& store,
                 const std::vector<Budget>& budgets, report::Console& console) {
  const auto resources = ctest::resource_spec_of(suite, options.resource_spec_file);
  if (!resources) return refuse(resources.error(), kExitFailure);
  if (const auto writable = options.worker_folder.empty() ? check_reports(options) : Result<>(); !writable)
    return refuse(writable.error(), kExitUsage);
  if (options.limits.validates && !attempt::has_validation_layer(options.environment))
    return refuse({"--validate needs Khronos' validation layer; in Debian it is vulkan-validationlayers"}, kExitUsage);
  const auto rules = read_rules(options);
  if (!rules) return refuse(rules.error(), kExitUsage);
  for (const std::string& warning : suite.warnings) console.warn(warning);
  if (state_folder(options.environment).empty())
    console.warn("HOME is not set, so this run has no history; set TESTBERTH_STATE_DIR to keep one");
  run::Request request{.tree = tree,
                       .tests = suite.tests,
                       .limits = options.limits,
                       .environment = test_environment(options, tree, suite),
                       .history = store.history(),
                       .resources = *resources,
                       .orders_by_cost_only = options.random_seed.has_value(),
                       .state_folder = state_folder(options.environment),
                       .membership = membership_of(options.environment, tree.directory, Role::kTest),
                       .journal_copy = options.output_journal,
                       .rules = *rules,
                       .shard = options.shard,
                       .check_budgets = budget_checker(budgets, store)};
  if (!options.worker_folder.empty()) return work_for_submitter(options, request, suite.tests);

  const os::Countdown time_left = time_before_tests(options);
  if (const auto prepared = run_hooks(suite.variables["CTEST_CUSTOM_PRE_TEST"], tree, request.environment, time_left);
      !prepared) {
    const Ending refusal = refuse(prepared.error(), kExitFailure);
    if (!time_left.has_run_out()) return refusal;  // otherwise the run starts no test, and its reports say so
  }
  request.has_lost_its_reader = has_lost_reader;
  request.timeline = timeline_of(options);
  request.timeline.steps = store.with_usual_figures(std::move(request.timeline.steps));
  const auto run = options.slurm.workers > 0 ? submit(options, request, console) : run::run_tests(request, console);
  if (!run) return refuse(run.error(), kExitUsage);
  const Result<> written = write_testing_folder(options, tree, suite.tests, *run);
  Ending ending = conclude(*run, options, &console);
  os::die_of_signals_again();
  for (const Result<>& step : {written, run_hooks(suite.variables["CTEST_CUSTOM_POST_TEST"], tree, request.environment,
                                                  time_after_tests(options))}) {
    if (!step) ending = refuse(step.error(), kExitFailure);
  }
  return {ending.exit_code, run->interrupt_signal == 0 && has_printed_in_vain() ? SIGPIPE : run->interrupt_signal};
}

// A run of no tests that the deadline stops, so that the job still gets its reports, and none left from an earlier run.
Ending report_late_discovery(const Options& options, const ctest::BuildTree& tree, HistoryStore& store,
                             const Error& why) {
  const Ending refusal = refuse({"test discovery ran into the deadline: " + why.message}, kExitFailure);
  if (options.listing != Listing::kNone) return refusal;
  suite::Suite none;
  report::CommandConsole console({print, print_error}, nullptr);
  return {refusal.exit_code, run_suite(options, tree, none, store, {}, console).signal};
}

}  // namespace

Ending run_or_list(Options options) {
  const auto tree = ctest::open_build_tree(options.test_dir, options.configuration, options.overwritten);
  if (!tree) return refuse(tree.error(), kExitUsage);
  const auto settings = read_settings(options, *tree);
  if (!settings) return refuse(settings.error(), kExitUsage);
  if (options.limits.enforces_gpu && !options.given.contains("--gpu-limit"))
    return refuse({"--enforce-gpu-limit needs a --gpu-limit"}, kExitUsage);
  if (options.shard && (options.rerun_failed || options.resume))
    return refuse(
        {"--shard cannot be used with --rerun-failed or -F, since this folder's last run would change the split"},
        kExitUsage);
  if (!options.output_junit.empty())
    options.output_junit = fs::path(tree->directory) / options.output_junit;  // as ctest does

  suite::Suite suite;
  const auto console = make_console(options, suite.tests);
  if (!options.worker_folder.empty()) options.history_file.clear();
  HistoryStore store(options, *tree, [&](const std::string& message) { console->warn(message); });

  // Shards that run one after the other must all read the same file.
  options.updates_history_file = options.listing == Listing::kNone && !options.shard && store.can_update_file();
  history::History& history = store.history();
  auto prepared = prepare_share(options, *tree, *settings, history);
  if (!prepared && time_before_tests(options).has_run_out())
    return report_late_discovery(options, *tree, store, prepared.error());
  if (!prepared) return refuse(prepared.error(), kExitFailure);
  suite = std::move(*prepared);
  if (options.listing == Listing::kNone) {
    keep_to_allocation(options, *console);
    return run_suite(options, *tree, suite, store, settings->budgets, *console);
  }
  for (const std::string& warning : suite.warnings) console->warn(warning);
  list_tests(options, *tree, suite.tests, history);
  return {};
}

Ending conclude(const RunRecord& run, const Options& options, report::Console* console, std::vector<Finding> findings) {
  for (Finding& finding : findings::findings_of(run)) findings.push_back(std::move(finding));
  std::ranges::stable_sort(findings, {}, &Finding::kind);
  const Result<> written = write_reports(options, run, findings);
  if (const auto updated = update_history_file(options, run); !updated)
    print_error(report::warning_line(updated.error().message));
  console != nullptr ? console->summarize(run, findings) : print(report::memory_summary(run, findings, {}));
  tell_github_actions(options.environment, run, findings);
  if (!written) return refuse(written.error(), kExitFailure);
  const bool has_no_tests = std::ranges::all_of(
      run.tests, [&](const TestRecord& test) { return run.verdict_of(test).status == Status::kDisabled; });
  const bool has_failed = run.failed() || std::ranges::any_of(findings, &Finding::fails_the_run);
  return {has_failed || !run.complete() || (has_no_tests && options.no_tests_is_error) ? kExitFailure : kExitSuccess};
}

}  // namespace testberth::cli
