#include "cli/commands.h"

#include <algorithm>
#include <filesystem>

#include "attempt/preflight.h"
#include "cli/flags.h"
#include "cli/terminal.h"
#include "core/text.h"
#include "journal/journal.h"
#include "judge/findings.h"
#include "os/files.h"
#include "report/json_report.h"
#include "report/listing.h"
#include "run/run_folder.h"
#include "run/runner.h"
#include "suite/suite.h"

namespace testberth::cli {
namespace {

namespace fs = std::filesystem;

// Outside the build folder, so that it outlives `rm -rf build`.
Result<std::string> history_file(const Environment& environment) {
  const std::string own = value_of(environment, "TESTBERTH_STATE_DIR");
  const std::string xdg = value_of(environment, "XDG_STATE_HOME");
  const std::string home = value_of(environment, "HOME");
  std::error_code ignored;
  if (!own.empty()) return fs::absolute(own, ignored) / "history.db";
  if (xdg.starts_with('/')) return xdg + "/testberth/history.db";
  if (home.starts_with('/')) return home + "/.local/state/testberth/history.db";
  return fail("HOME is not set, so this run has no history; set TESTBERTH_STATE_DIR to keep one");
}

std::string ledger_folder(const Environment& environment) {
  const std::string own = value_of(environment, "TESTBERTH_LEDGER_DIR");
  return own.empty() ? "/tmp/testberth-ledger" : own;  // not TMPDIR, which differs from job to job
}

// A report that cannot be written should not cost a whole run to find out.
Result<> check_reports(const Options& options) {
  std::error_code ignored;
  for (const std::string& file : {options.output_json, options.output_journal}) {
    if (!file.empty()) TRY(os::check_replaceable(fs::absolute(file, ignored)));
  }
  return {};
}

Ending conclude(const RunRecord& run, const Options& options, report::Console& console) {
  const std::vector<Finding> findings = judge::findings_of(run);
  const Result<> written = options.output_json.empty()
                               ? Result<>()
                               : os::replace_file(options.output_json, report::json_report(run, findings));
  console.summarize(run, findings);
  if (!written) return refuse(written.error(), kExitFailure);
  const bool has_no_tests = std::ranges::all_of(
      run.tests, [&](const TestRecord& test) { return run.verdict_of(test).status == Status::kDisabled; });
  const bool failed = run.failed() || !run.complete() || (has_no_tests && options.no_tests_is_error);
  return {failed ? kExitFailure : kExitSuccess};
}

Ending list_tests(const Options& options, const suite::BuildTree& tree, const std::vector<Test>& tests,
                  const Environment& environment) {
  std::function<std::string(const Test&)> executable_of;
  if (options.console.verbose) {
    executable_of = [&](const Test& test) {
      return attempt::find_executable(test, tree.configuration, environment).value_or("");
    };
  }
  print(report::listing(tree.directory, tests, executable_of));
  return {};
}

Ending run_tests(const Options& options, const Environment& environment) {
  const auto tree = suite::open_build_tree(options.test_dir, options.configuration);
  if (!tree) return refuse(tree.error(), kExitUsage);
  auto suite = suite::load_suite(*tree, options.filters, environment);
  if (!suite) return refuse(suite.error(), kExitFailure);
  const std::vector<Test>& tests = suite->tests;
  if (options.list_only) return list_tests(options, *tree, tests, environment);
  if (const auto supported = suite::check_supported(tests); !supported) return refuse(supported.error(), kExitFailure);
  if (const auto writable = check_reports(options); !writable) return refuse(writable.error(), kExitUsage);

  const auto console = make_console(options, environment, tests);
  for (const std::string& warning : suite::warnings_about(tests)) console->warn(warning);
  const auto history = history_file(environment);
  if (!history) console->warn(history.error().message);
  run::Request request{.tree = *tree,
                       .tests = tests,
                       .limits = options.limits,
                       .environment = std::move(suite->environment),
                       .history_file = history.value_or(""),
                       .ledger_folder = ledger_folder(environment),
                       .journal_copy = options.output_journal};
  request.environment.merge(without_own_variables(environment));
  if (request.limits.jobs == 0) request.limits.jobs = 1'000'000;

  const auto run = run::run_tests(request, *console);
  if (!run) return refuse(run.error(), kExitUsage);
  return {conclude(*run, options, *console).exit_code, run->interrupt_signal};
}

Ending report_run(const Options& options, const Environment& environment) {
  const auto path =
      options.journal.empty() ? run::RunFolder::last_journal_in(options.test_dir) : fs::path(options.journal);
  if (!path) return refuse(path.error(), kExitUsage);
  if (const auto writable = check_reports({.output_json = options.output_json}); !writable)
    return refuse(writable.error(), kExitUsage);
  const std::vector<Test> no_commands;
  const auto console = make_console(options, environment, no_commands);
  const auto run =
      journal::read_journal(*path, [&](const RunRecord& so_far, const Event& event) { console->show(so_far, event); });
  return run ? conclude(*run, options, *console) : refuse(run.error(), kExitUsage);
}

}  // namespace

Ending refuse(const Error& error, int exit_code) {
  print_error(fmt::format("testberth: error: {}\n", printable(error.message)));
  return {exit_code};
}

Ending execute(const Options& options, const Environment& environment) {
  if (options.command == Command::kRun) return run_tests(options, environment);
  if (options.command == Command::kReport) return report_run(options, environment);
  print(options.command == Command::kHelp ? help_text() : "testberth " TESTBERTH_VERSION "\n");
  return {};
}

}  // namespace testberth::cli
