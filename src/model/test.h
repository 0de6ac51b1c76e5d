#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/id.h"
#include "base/units.h"
#include "model/requirement.h"
#include "model/resources.h"

namespace testberth {

using TestId = Id<struct Test>;  // a test's place in the run's list

enum class RepeatMode { kUntilFail, kUntilPass, kAfterTimeout };

constexpr auto names_of(RepeatMode /*type*/) {
  return std::to_array<std::string_view>({"until-fail", "until-pass", "after-timeout"});
}

struct Repeat {
  RepeatMode mode = RepeatMode::kUntilFail;
  int times = 1;
};

constexpr int kAllGpus = -1;

// What a test's output goes into. Most programs buffer it unless that is a terminal.
enum class Capture { kPipe, kLines, kPty };

enum class Split { kNo, kInPlace, kInScratchFolders };

// One case of a test that is split. It has that test's number.
struct Case {
  int number = 0;  // from 1; 0 for a whole test
  std::string name;
  size_t batch_size = 1;
  size_t count = 0;         // of the program's cases that are not disabled
  std::string whole_name;   // of the test that was split
  bool is_batched = false;  // it shares a process with others, and GoogleTest's lines tell its result
};

// A pytest test. Its command starts a worker, which runs one test of its suite after another.
struct InWorker {
  std::string node_id;
  int occurrence = 0;     // how many earlier tests of its suite have that id
  int suite = 0;          // tests of different suites share no worker
  int group = 0;          // within its suite, of tests that share a class's or a module's fixture; 0: none
  size_t suite_size = 0;  // as pytest collected it
  Seconds patience = 0;   // with a worker that is starting, or tearing down what other tests used
};

// Whose rules turn a test's exit code and output into its verdict.
enum class Convention { kCtest, kMeson, kMesonTap, kCatch2 };

// One test with its properties. Those of other sources are put in ctest's terms.
struct Test {          // NOLINT(clang-analyzer-optin.performance.Padding): it is grouped by topic
  int number = 0;      // as ctest numbers it
  int occurrence = 0;  // how many earlier tests in the build tree have the same name
  std::string name;
  std::vector<std::string> command;
  std::string directory;
  std::string declared_at;  // the file, and the line if that is known
  std::string declared_in;  // the build folder that was being read
  std::vector<std::string> labels;
  std::vector<std::string> environment;
  std::vector<std::string> environment_modification;
  std::vector<std::string> required_files;
  std::optional<Seconds> timeout;  // 0: none
  bool disabled = false;

  std::vector<std::string> pass_patterns;
  std::vector<std::string> fail_patterns;
  std::vector<std::string> skip_patterns;
  std::optional<int> skip_return_code;
  bool will_fail = false;
  Convention convention = Convention::kCtest;
  int success_code = 0;  // only by meson's rules

  std::vector<std::string> depends;
  std::vector<std::string> fixtures_setup;
  std::vector<std::string> fixtures_required;
  std::vector<std::string> fixtures_cleanup;
  std::vector<std::string> resource_locks;
  bool run_serial = false;
  int processors = 1;
  double cost = 0;
  bool wants_affinity = false;
  std::vector<ResourceGroup> resource_groups;
  std::string generated_spec_file;

  std::vector<std::string> timeout_patterns;  // from the first match on, the timeout is `timeout_after_match`
  Seconds timeout_after_match = 0;
  std::string timeout_signal;
  std::optional<Seconds> grace_period;
  std::string invalid;  // what is wrong with a property, for which the test is not run

  // Only for reports.
  std::vector<std::string> backtrace;
  std::vector<std::string> attached_files;
  std::vector<std::string> attached_files_on_fail;
  std::map<std::string, std::string> measurements;
  std::map<std::string, std::string> own_properties;

  // testberth's own.
  std::optional<SizeSpec> gpu_memory;
  std::optional<SizeSpec> host_memory;
  int gpus = 1;                 // or kAllGpus
  bool chooses_gpus = false;    // for itself, so it sees all that the run may use
  bool has_own_driver = false;  // so the run's devices say nothing of what it has
  bool may_lack_probe = false;  // by its variables, whatever its history says
  std::vector<Requirement> requirements;
  bool is_capped = false;                      // frameworks are told to keep to its reservation
  std::vector<std::string> sized_environment;  // NAME=value, with {gpu_mib} and the like still in it
  bool exclusive = false;
  bool restartable = true;
  std::optional<Repeat> repeat;
  std::optional<Split> split;
  Case split_case;
  std::vector<std::string> remembered_locks;  // those of its locks that come from a clash in the history
  std::optional<InWorker> in_worker;
  std::optional<Capture> capture;
  std::vector<std::string> products;  // the files that a compile writes, its main one first
  std::string source;

  // The names above, resolved among the selected tests.
  std::vector<TestId> after;     // must have ended before it starts
  std::vector<TestId> setups;    // must also have passed
  std::vector<TestId> cleanups;  // of the fixtures that it sets up

  [[nodiscard]] std::optional<Seconds> timeout_or(std::optional<Seconds> by_default) const {
    const std::optional<Seconds> seconds = timeout ? timeout : by_default;
    return seconds > 0 ? seconds : std::nullopt;
  }

  // What a machine may lack, and the test then be skipped for.
  [[nodiscard]] bool asks_of_gpus() const { return !has_own_driver && (gpus > 1 || !requirements.empty()); }
};

}  // namespace testberth
