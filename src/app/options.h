// What the user asked for. It does not change once `cli` has made it.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cases/pytest.h"
#include "platform/environment.h"
#include "report/console.h"
#include "run/request.h"
#include "slurm/submission.h"
#include "sources/ctest/options.h"
#include "suite/selection.h"
#include "suite/settings.h"

namespace testberth::app {

enum class Command {
  kRun,
  kReport,
  kDevices,
  kStatus,
  kLayer,
  kExplain,
  kExec,
  kLaunch,
  kStep,
  kHistory,
  kBudget,
  kWhy,
  kCompare,
  kHelp,
  kVersion,
  kListPresets,
  kHandToCtest
};
enum class Listing { kNone, kNames, kJson, kLabels };
enum class ConsoleStyle { kByStream, kCtest, kCtestOnly, kRich };

// Each is empty unless it was asked for.
struct ReportFiles {
  std::string json;
  std::string journal;
  std::string junit;
  std::string html;
  std::string trace;
  report::OutputLimits limits;  // on a test's output in JUnit
};

struct Options {  // NOLINT(clang-analyzer-optin.performance.Padding): there is one, and it is grouped by topic
  Command command = Command::kRun;
  Listing listing = Listing::kNone;
  Environment environment;  // ours, with a preset's changes
  Environment inherited;    // the same without the variables for our own flags, which tests do not get
  SuiteKind suite_kind = SuiteKind::kCtest;
  std::string test_dir = ".";
  std::string python;
  Seconds collect_timeout = cases::PytestOptions().collect_timeout;
  std::string configuration;
  ctest::Options ctest;
  std::string preset;
  std::string presets_file;
  std::string settings_file;
  suite::Settings settings;
  std::string rules_file;
  std::string history_file;
  std::vector<std::string> operands;
  bool as_json = false;
  bool as_markdown = false;
  std::string log_of;        // a test's name
  std::string help_topic;    // a command, or "all"
  std::string command_name;  // for exec, like the keys
  std::vector<suite::Setting> command_keys;

  suite::Filters filters;

  run::Limits limits;
  bool asks_why = false;
  std::optional<Repeat> repeat;
  Split split = Split::kNo;
  Capture capture = Capture::kPipe;
  std::optional<Seconds> deadline;
  Seconds began = 0;  // when the program did, since 1970
  std::optional<Shard> shard;
  slurm::Submission slurm;
  std::string worker_folder;                 // set in a worker that --slurm has submitted
  std::optional<std::uint32_t> random_seed;  // for a random order
  std::vector<std::string> test_arguments;   // all that follows --; for pytest, its own

  report::ConsoleOptions console;
  ConsoleStyle style = ConsoleStyle::kByStream;
  bool quiet = false;
  std::string output_log;
  ReportFiles reports;

  std::vector<std::string> warnings;  // of how testberth was called
  std::set<std::string_view> given;   // the last names of the flags that have been set, in any way

  [[nodiscard]] bool is_worker() const { return !worker_folder.empty(); }
  [[nodiscard]] bool is_on_slurm() const { return slurm.workers > 0 || is_worker(); }
  [[nodiscard]] cases::PytestOptions pytest() const { return {collect_timeout, shard || is_on_slurm()}; }
};

}  // namespace testberth::app
