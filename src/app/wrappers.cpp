#include "app/wrappers.h"

#include <algorithm>
#include <filesystem>
#include <utility>
#include <variant>

#include "app/build_record.h"
#include "app/deadline.h"
#include "app/explain_command.h"
#include "app/history_store.h"
#include "app/job.h"
#include "app/output.h"
#include "app/places.h"
#include "app/reports.h"
#include "app/source_choice.h"
#include "base/paths.h"
#include "base/text.h"
#include "findings/findings.h"
#include "journal/codec.h"
#include "platform/command.h"
#include "platform/files.h"
#include "platform/this_process.h"
#include "report/command_console.h"
#include "run/runner.h"
#include "suite/compile_line.h"
#include "suite/test_keys.h"

namespace testberth::app {
namespace {

using journal::kExitTimedOut;

// The shell's.
constexpr int kExitCannotRun = 126;
constexpr int kExitNotFound = 127;
constexpr int kExitSignalled = 128;

std::string current_folder() {
  std::error_code ignored;
  return path_text(std::filesystem::current_path(ignored));
}

// A crash on Windows has a code of its own.
int exit_code_of(const Verdict& verdict) {
  return verdict.signal != 0 && verdict.exit_code == 0 ? kExitSignalled + verdict.signal : verdict.exit_code;
}

Ending ending_of_command(const RunRecord& run) {
  const Verdict verdict = run.tests.front().verdict();
  if (verdict.cause == Cause::kInterrupted) return {kExitSignalled + run.interrupt_signal, run.interrupt_signal};
  if (verdict.cause == Cause::kTimeout) return {kExitTimedOut};
  if (verdict.status == Status::kPassed || verdict.status == Status::kFailed)
    return {exit_code_of(verdict), verdict.signal};
  return refuse({verdict.reason}, verdict.bad_command ? kExitCannotRun : kExitUsage);
}

// Runs one command as a test, and tells `observer` of each event.
class Wrapped {
 public:
  Wrapped(const Options& options, Role role, std::string name)
      : options_(options),
        environment_(options.environment),
        tests_{{.number = 1,
                .name = std::move(name),
                .command = options.test_arguments,
                .directory = ".",
                .restartable = false}},
        role_(role) {}

  Test& test() { return tests_.front(); }
  Environment& environment() { return environment_; }

  Ending run(const suite::Workspace& workspace, const report::CommandConsole::Observer& observer) {
    std::string& program = test().command.front();
    const auto found = platform::find_program(program, value_of(environment_, "PATH"));
    if (!found) return refuse({program + ": command not found"}, kExitNotFound);
    program = *found;
    const auto rules = read_rules(options_);
    if (!rules) return refuse(rules.error(), kExitUsage);

    report::CommandConsole console({print, print_error}, observer);
    HistoryStore store(options_, workspace, [&](const std::string& message) { console.warn(message); });
    const bool updates_history_file = store.can_update_file();
    const run::Request request{.workspace = workspace,
                               .tests = tests_,
                               .limits = options_.limits,
                               .environment = environment_,
                               .history = store.history(role_),
                               .state_folder = state_folder(environment_),
                               .membership = membership_of(environment_, workspace.directory, role_),
                               .journal_copy = options_.reports.journal,
                               .rules = *rules,
                               .role = role_};
    const auto run = run::run_tests(request, console);
    if (!run) return refuse(run.error(), kExitUsage);
    const std::vector<Finding> findings = findings::findings_of(*run);
    console.summarize(*run, findings);
    if (const auto written = write_reports(options_, options_.reports, *run, findings); !written)
      console.warn(written.error().message);
    if (const auto updated = updates_history_file ? update_history_file(options_, *run) : Result<>(); !updated)
      console.warn(updated.error().message);
    return ending_of_command(*run);
  }

 private:
  const Options& options_;
  Environment environment_;
  std::vector<Test> tests_;
  Role role_;
};

// From `folder` if it is in there.
std::string seen_from(const std::string& folder, const std::filesystem::path& path) {
  const std::filesystem::path relative = path.lexically_relative(folder);
  return path_text(folder.empty() || relative.empty() || *relative.begin() == ".." ? path : relative);
}

Ending become(const std::vector<std::string>& command) {
  const std::error_code error = platform::become(command);
  return refuse({fmt::format("cannot run {}: {}", command.front(), error.message())},
                error == std::errc::no_such_file_or_directory ? kExitNotFound : kExitCannotRun);
}

Step step_so_far(const RunRecord& run, Step step) {
  const TestRecord& test = run.tests.front();
  const Profile* usual = profile_for(test.listed.profiles, run.all_devices());
  if (usual != nullptr) add_usual_figures(step, *usual);
  step.seconds = run.seconds;
  step.has_ended = test.decided;
  if (!test.decided) return step;
  const Verdict verdict = test.verdict();
  const Measurement& measured = run.measurement_of(test);
  step.exit_code = verdict.bad_command ? kExitCannotRun : exit_code_of(verdict);
  step.seconds = measured.seconds;
  step.output_bytes = measured.output_bytes;
  step.host_bytes = measured.host;
  step.gpu_bytes = measured.gpu();
  step.cpu_wait_seconds = measured.cpu_wait_seconds.value_or(0);
  return step;
}

Result<> record_step(const journal::JobLog& log, const Step& step) {
  Result<> written = log.write(step);
  if (!written) print_warning(written.error().message + "; this step is not on its job's timeline");
  return written;
}

Ending skip_late_step(const journal::JobLog& log, Step step) {
  step.has_ended = true;
  step.exit_code = kExitTimedOut;
  static_cast<void>(record_step(log, step));
  return refuse({fmt::format("the deadline left no time for the step {}", step.name)}, kExitTimedOut);
}

}  // namespace

Ending run_exec(const Options& options) {
  if (const auto writable = check_reports(options, options.reports); !writable)
    return refuse(writable.error(), kExitUsage);
  Wrapped command(options, Role::kCommand,
                  options.command_name.empty() ? join(options.test_arguments, " ") : options.command_name);
  for (const suite::Setting& key : options.command_keys) {
    if (const auto set = suite::set_test_key(command.test(), key.key, key.value); !set)
      return refuse({"--" + set.error().message}, kExitUsage);
  }
  constexpr std::string_view kOfReports = "TESTBERTH_OUTPUT_";
  std::erase_if(command.environment(), [&](const auto& variable) {
    return is_same_variable(variable.first.substr(0, kOfReports.size()), kOfReports);
  });
  return command.run({.directory = current_folder()}, nullptr);
}

Ending run_launch(const Options& options) {
  const std::filesystem::path here = current_folder();
  const suite::CompileLine line = suite::read_compile_line(options.test_arguments);
  const suite::Workspace workspace = workspace_around(path_text(here));
  if (line.products.empty() || workspace.project == "CMAKE_TRY_COMPILE") return become(options.test_arguments);

  const auto absolute = [&](const std::string& path) { return (here / path).lexically_normal(); };
  const std::string name = seen_from(workspace.directory, absolute(line.products.front()));
  Wrapped compile(options, Role::kCompile, name);
  Test& test = compile.test();
  test.restartable = !line.reads_a_pipe;
  for (const std::string& product : line.products) test.products.push_back(path_text(absolute(product)));
  if (!line.source.empty())
    test.source = seen_from(workspace.source_directory.empty() ? workspace.directory : workspace.source_directory,
                            absolute(line.source));

  std::string journal = journal::encode_header() + "\n";
  const Ending ending = compile.run(workspace, [&](const RunRecord& run, const Event& event) {
    if (!std::holds_alternative<Tick>(event) && !std::holds_alternative<PoolSeen>(event) &&
        !std::holds_alternative<Sampled>(event))
      journal += journal::encode(run.seconds, event) + "\n";
  });

  // A build folder that takes no record costs the report a line, and the build nothing.
  const std::filesystem::path file = compile_journal_in(workspace, name);
  std::error_code ignored;
  std::filesystem::create_directories(file.parent_path(), ignored);
  std::filesystem::remove(file, ignored);  // to empty it instead would make ext4 write it out at once
  if (const auto record = platform::create_file(file)) static_cast<void>(platform::write_all(*record, journal));
  return ending;
}

Ending run_step(const Options& options) {
  const journal::JobLog log = job_log(options.environment);
  log.remove_old_logs();
  const Step begun{options.operands.front(), unix_now()};
  Wrapped command(options, Role::kStep, begun.name);
  const StepTime time = time_for_step(options);
  if (options.deadline) {
    command.test().timeout = time.until_stop.left();
    command.test().grace_period = time.grace;
    if (command.test().timeout <= 0) return skip_late_step(log, begun);
  }
  Seconds next_line = 0;
  platform::Descriptor sign_of_life;
  bool was_late = false;
  const Ending ending = command.run({.directory = current_folder()}, [&](const RunRecord& run, const Event& event) {
    const bool has_ended = std::holds_alternative<RunEnded>(event);
    was_late = has_ended && time.until_stop.has_run_out() && run.tests.front().verdict().cause == Cause::kTimeout;
    const bool is_due = has_ended || (std::holds_alternative<Tick>(event) && run.seconds >= next_line);
    if (!is_due || next_line == kNever) return;
    Step step = step_so_far(run, begun);
    if (was_late) step.exit_code = kExitTimedOut;
    const auto written = record_step(log, step);
    if (!sign_of_life) sign_of_life = log.vouch_for(begun);
    next_line = written ? run.seconds + std::max(1.0, run.seconds / 50) : kNever;
  });
  if (!was_late) return ending;
  return refuse(
      {fmt::format("the deadline of {} ended the step {} after {}", format_duration(options.deadline.value_or(0)),
                   begun.name, format_duration(unix_now() - begun.start))},
      kExitTimedOut);
}

}  // namespace testberth::app
