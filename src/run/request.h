#pragma once

#include <ctime>
#include <optional>
#include <string>
#include <vector>

#include "explain/cause_rules.h"
#include "history/history.h"
#include "model/event.h"
#include "model/run_record.h"
#include "model/test.h"
#include "platform/environment.h"
#include "schedule/settings.h"
#include "suite/workspace.h"

namespace testberth::run {

constexpr int kUnboundedJobs = 1'000'000;

struct Limits {  // NOLINT(clang-analyzer-optin.performance.Padding): there is one
  int jobs = 1;
  std::optional<Seconds> timeout;
  Seconds hold = 30;
  bool allows_reruns = true;
  SizeSpec gpu;
  SizeSpec host;
  bool enforces_gpu = false;
  int per_gpu = 0;
  int load = 0;
  std::optional<Seconds> stop_after;
  bool stop_on_failure = false;
  int shared_cores = 0;  // for a bare -j: how many there are to share with other jobs
  Bytes log = 16 * kMiB;
  bool on_each_gpu = false;
  bool tries_barriers = false;
  bool validates = false;
  double gpu_share = 1;  // of each GPU, that Slurm has granted
  bool probes_cuda = false;
};

// A run's place among those on its machine.
struct Membership {
  std::string ledger_folder;  // empty: it keeps out
  std::string label;
  std::string family;
  std::string parent;             // the lease that it was started under
  std::vector<std::string> gpus;  // that lease's, if it was given any
};

struct Timeline {
  std::string job;
  std::vector<Step> steps;
  std::optional<Deadline> deadline;
};

// A run that repeats a part of another, to see what makes a test fail. Its tests are looked at closely.
struct Trial {
  std::map<TestId, Seconds> start_delays;
  std::function<void()> look = [] {};  // at each sample
};

// What to run, and how.
struct Request {
  const suite::Workspace& workspace;
  const std::vector<Test>& tests;
  Limits limits;
  Environment environment;  // for the tests
  history::History& history;
  std::optional<ResourceSpec> resources;
  bool orders_by_cost_only = false;
  std::filesystem::path state_folder;  // empty: none
  Membership membership;
  std::string journal_copy;  // empty: none
  explain::CauseRules rules;
  Role role = Role::kTest;  // of all its tests
  Timeline timeline;
  std::optional<Shard> shard;
  std::filesystem::path folder;         // for the logs and the journal; empty: a new one among the workspace's records
  std::vector<std::string> invocation;  // to be kept in that folder
  std::optional<Trial> trial;
  // Null, or its result, if there is none to tell.
  std::function<std::optional<Bottleneck>(const RunRecord&, const schedule::Settings&)> find_bottleneck;
  std::function<BudgetsChecked(const RunRecord&)> check_budgets;     // null: there are none
  std::function<bool()> has_lost_its_reader = [] { return false; };  // which interrupts it as SIGPIPE
  std::function<void(const TestRecord&)> on_decided = [](const TestRecord& /*test*/) {};

  [[nodiscard]] const RunPolicy& policy() const { return policy_of(role); }
  [[nodiscard]] std::optional<Seconds> default_timeout() const {
    return limits.timeout > 0 ? limits.timeout : workspace.default_timeout;
  }
};

inline RunBegan beginning_of(const Request& request, std::vector<ListedTest> tests) {
  const suite::Workspace& workspace = request.workspace;
  return {.directory = workspace.directory,
          .cmake_version = workspace.cmake_version,
          .jobs = request.limits.jobs,
          .tests = std::move(tests),
          .unix_time = std::time(nullptr),
          .site = workspace.site,
          .build_name = workspace.build_name,
          .subprojects = workspace.subprojects,
          .role = request.role,
          .job = request.timeline.job,
          .steps = request.timeline.steps,
          .deadline = request.timeline.deadline,
          .configuration = workspace.build_type,
          .shard = request.shard,
          .suite_kind = workspace.kind};
}

}  // namespace testberth::run
