#include "app/run_command.h"

#include <filesystem>

#include "app/budget_check.h"
#include "app/conclusion.h"
#include "app/deadline.h"
#include "app/distribution.h"
#include "app/inquiries.h"
#include "app/list_command.h"
#include "app/output.h"
#include "app/reports.h"
#include "app/source_choice.h"
#include "app/suite_request.h"
#include "base/paths.h"
#include "base/signals.h"
#include "platform/terminal.h"
#include "platform/this_process.h"
#include "replay/what_if.h"
#include "report/command_console.h"
#include "run/runner.h"

namespace testberth::app {

namespace {

// One run of a source's tests, from the checks before it to its exit code.
class SuiteRun {
 public:
  SuiteRun(const Options& options, sources::TestSource& source, HistoryStore& store, bool updates_history_file)
      : options_(options), source_(source), store_(store), updates_history_file_(updates_history_file) {}

  Ending run(Share& share, const std::vector<Budget>& budgets, report::Console& console) {
    const Conclusion conclusion = conclusion_for(share);
    if (!options_.is_worker()) {
      if (const auto named = check_report_names(options_, conclusion.reports); !named)
        return refuse(named.error(), kExitUsage);
      if (const auto writable = check_reports_writable(conclusion.reports); !writable)
        return refuse(writable.error(), kExitFailure);
    }
    auto request = request_for(options_, source_.workspace(), share, store_.history());
    if (!request) return refuse(request.error(), kExitUsage);
    request->limits.stop_on_failure |= share.suite.stops_on_failure;
    request->check_budgets = budget_checker(budgets, store_);
    const TimeLimit time_limit = keep_to_allocation(*request, options_, console);
    share.suite.environment = request->environment;  // for its hooks
    for (const std::string& warning : share.suite.warnings) console.warn(warning);
    if (request->state_folder.empty())
      console.warn(fmt::format("{} is not set, so this run has no history; set TESTBERTH_STATE_DIR to keep one",
                               platform::kConventions.home_variable));
    if (options_.is_worker()) return work_for_submitter(options_, *request, share.suite.tests);

    const platform::Countdown time_left = time_before_tests(options_, time_limit);
    if (const auto prepared = source_.before_tests(share.suite, time_left); !prepared) {
      const Ending refusal = refuse(prepared.error(), kExitFailure);
      if (!time_left.has_run_out()) return refusal;  // otherwise the run starts no test, and its reports say so
    }
    request->has_lost_its_reader = has_lost_reader;
    request->on_decided = [this](const TestRecord& test) { source_.note_decided(test); };
    request->timeline = timeline_of(options_, time_limit);
    request->timeline.steps = store_.with_usual_figures(std::move(request->timeline.steps));
    add_hindsight(*request);
    auto run = options_.slurm.workers > 0 ? submit(options_, *request, console) : run::run_tests(*request, console);
    if (!run) return refuse(run.error(), kExitUsage);

    const Result<> written = source_.write_results(share.suite, *run);
    int signal = run->interrupt_signal;
    if (options_.asks_why && !run->interrupted && !run->folder.empty())
      signal = inquire_into(failed_tests_of(*run), {options_, *run, share.suite.tests, *request, time_limit}, *run);
    Ending ending = conclude(*run, options_, conclusion, &console);
    platform::die_of_signals_again();
    for (const Result<>& step : {written, source_.after_tests(share.suite, time_after_tests(options_, time_limit))}) {
      if (!step) ending = refuse(step.error(), kExitFailure);
    }
    const bool has_broken_pipe = signal == 0 && platform::has_written_in_vain();
    return {ending.exit_code, has_broken_pipe ? kBrokenPipeSignal : signal};
  }

  // Runs no tests into the deadline, so that the job still gets its reports, and none left from an earlier run.
  Ending report_late_discovery(const Error& why) {
    const Ending refusal = refuse({"test discovery ran into the deadline: " + why.message}, kExitFailure);
    if (options_.listing != Listing::kNone) return refusal;
    Share none{{.environment = options_.inherited}, options_.shard};
    report::CommandConsole console({print, print_error}, nullptr);
    return {refusal.exit_code, run(none, {}, console).signal};
  }

 private:
  [[nodiscard]] Conclusion conclusion_for(const Share& share) const {
    ReportFiles reports = options_.reports;
    reports.limits = share.suite.output_limits;
    if (!reports.junit.empty())
      reports.junit = path_text(std::filesystem::path(source_.workspace().directory) / reports.junit);  // as ctest does
    return {reports, updates_history_file_,
            options_.console.no_tests == report::NoTests::kError && !share.is_spare_shard};
  }

  // For the questions that come after the run.
  void add_hindsight(run::Request& request) const {
    std::error_code ignored;
    request.invocation = options_.slurm.arguments;
    request.invocation.insert(request.invocation.begin(), path_text(std::filesystem::current_path(ignored)));
    request.find_bottleneck = [&request](const RunRecord& run, const schedule::Settings& settings) {
      const int cores = std::max(static_cast<int>(platform::usable_cpus().size()), 1);
      return replay::find_bottleneck(run, {request.tests, settings, request.resources, cores});
    };
  }

  const Options& options_;
  sources::TestSource& source_;
  HistoryStore& store_;
  bool updates_history_file_;
};

}  // namespace

Ending run_or_list(const Options& options) {
  const auto opened = open_source(options, true);
  if (!opened) return refuse(opened.error(), kExitUsage);
  sources::TestSource& source = **opened;
  std::unique_ptr<report::Console> console;  // once there are tests to show
  const auto warn = [&](const std::string& message) { console ? console->warn(message) : print_warning(message); };
  HistoryStore store(options, source.workspace(), warn);

  // Shards that run one after the other must all read the same file.
  const bool is_run = options.listing == Listing::kNone;
  SuiteRun suite_run(options, source, store, is_run && !options.shard && store.can_update_file());
  auto share = prepare_share(source, options, store.history());
  if (!share && time_before_tests(options).has_run_out()) return suite_run.report_late_discovery(share.error());
  if (!share) return refuse(share.error(), kExitFailure);
  if (is_run) {
    console = make_console(options, share->suite.tests);
    return suite_run.run(*share, options.settings.budgets, *console);
  }
  for (const std::string& warning : share->suite.warnings) warn(warning);
  list_tests(options, source.workspace(), share->suite.tests, store.history());
  return {};
}

}  // namespace testberth::app
