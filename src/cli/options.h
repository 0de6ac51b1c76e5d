#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/environment.h"
#include "report/console.h"
#include "report/kept_output.h"
#include "run/request.h"
#include "slurm/submission.h"
#include "suite/selection.h"
#include "suite/settings.h"

namespace testberth::cli {

// ctest's.
constexpr int kExitSuccess = 0;
constexpr int kExitUsage = 1;
constexpr int kExitFailure = 8;

constexpr int kUnboundedJobs = 1'000'000;

enum class Command {
  kRun,
  kReport,
  kDevices,
  kStatus,
  kExplain,
  kExec,
  kLaunch,
  kStep,
  kHistory,
  kBudget,
  kHelp,
  kVersion,
  kListPresets,
  kHandToCtest
};
enum class Listing { kNone, kNames, kJson, kLabels };
enum class ConsoleStyle { kByStream, kCtest, kRich };

struct Options {  // NOLINT(clang-analyzer-optin.performance.Padding): there is one, and it is grouped by topic
  Command command = Command::kRun;
  Listing listing = Listing::kNone;
  Environment environment;  // ours, with a preset's changes
  std::string test_dir = ".";
  std::string configuration;
  std::vector<std::string> overwritten;
  std::string preset;
  std::string presets_file;
  std::string settings_file;
  std::string rules_file;
  std::string history_file;
  bool updates_history_file = true;
  std::vector<std::string> operands;
  bool as_json = false;
  std::string log_of;        // a test's name
  std::string help_topic;    // a command, or "all"
  std::string command_name;  // these two for exec
  std::vector<suite::Setting> command_keys;

  suite::Filters filters;
  bool rerun_failed = false;
  bool resume = false;
  std::set<std::string> kept_whole;  // tests that a worker's submitter did not split
  bool no_tests_is_error = false;

  run::Limits limits;
  std::optional<Repeat> repeat;
  Split split = Split::kNo;
  Capture capture = Capture::kPipe;
  std::optional<Seconds> deadline;
  Seconds began = 0;                  // when the program did, since 1970
  std::optional<Seconds> time_limit;  // when Slurm will end its job, likewise
  std::optional<Shard> shard;
  slurm::Submission slurm;
  std::string worker_folder;                 // set in a worker that --slurm has submitted
  std::optional<std::uint32_t> random_seed;  // for a random order
  std::string resource_spec_file;
  bool interactive = true;
  std::vector<std::string> test_arguments;  // all that follows --

  report::ConsoleOptions console;
  ConsoleStyle style = ConsoleStyle::kByStream;
  bool quiet = false;
  report::OutputLimits output_limits;
  std::string output_log;
  std::string output_json;
  std::string output_journal;
  std::string output_junit;
  std::string output_html;
  std::string output_trace;
  bool writes_test_xml = false;
  std::string dashboard_model = "Experimental";

  std::set<std::string_view> given;  // the last names of the flags that have been set, in any way
};

// A flag beats a preset, and both beat the flag's variable. An unknown flag and a stray word are errors.
Result<Options> parse_options(const std::vector<std::string>& arguments, const Environment& environment);

// Sets the flag that the key names, unless that has been set.
Result<> apply_setting(Options& options, const suite::Setting& setting);

}  // namespace testberth::cli
