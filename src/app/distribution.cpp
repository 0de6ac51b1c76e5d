#include "app/distribution.h"

#include <ctime>

#include "app/output.h"
#include "app/preparation.h"
#include "base/text.h"
#include "history/history_file.h"
#include "run/runner.h"
#include "shards/shards.h"
#include "slurm/allocation.h"
#include "slurm/commands.h"
#include "slurm/submitter.h"
#include "slurm/worker.h"

namespace testberth::app {
namespace {

Result<Share> prepare_shard(sources::TestSource& source, const Options& options, Shard shard) {
  // Also for --select and the settings, which must choose the same tests on every machine.
  const suite::Workspace& workspace = source.workspace();
  history::History common("", workspace.project, workspace.build_type, nullptr);
  if (!options.history_file.empty()) {
    TRY_LET(file, history::read_history_file(options.history_file));
    common.assume(history::profiles_in(file, workspace.build_type));
  }
  TRY_LET(suite, prepare_suite(source, options, common));
  shards::Profiles profiles;
  for (const Test& test : suite.tests) profiles.push_back(common.profiles_of({test.name, test.occurrence}));
  suite.tests = shards::take_shard(std::move(suite.tests), profiles, shard);
  const bool is_spare = suite.tests.empty() && !profiles.empty();
  return Share{std::move(suite), shard, is_spare};
}

// A worker must find the same tests as its submitter, so it goes by what that knows of them.
Result<Share> prepare_worker(sources::TestSource& source, const Options& options, history::History& history) {
  TRY_LET(profiles, slurm::profiles_from_submitter(options.worker_folder));
  std::set<std::string> kept_whole;
  for (const auto& [test, known] : profiles) kept_whole.insert(test.name);
  history.assume(std::move(profiles));
  TRY_LET(suite, prepare_suite(source, options, history, kept_whole));
  suite.warnings.clear();
  return Share{std::move(suite)};
}

void keep_to_node(run::Request& request, const slurm::Allocation& allocation, report::Console& console) {
  run::Limits& limits = request.limits;
  if (allocation.cpus && limits.jobs > *allocation.cpus) {
    const std::string cpus = count_of(static_cast<size_t>(*allocation.cpus), "CPU");
    if (limits.shared_cores == 0 && limits.jobs != run::kUnboundedJobs)
      console.warn(fmt::format("Slurm has granted {}, so -j{} becomes -j{}", cpus, limits.jobs, *allocation.cpus));
    limits.jobs = *allocation.cpus;
    limits.shared_cores = 0;
  }
  if (allocation.memory)
    limits.host = {static_cast<double>(std::min(limits.host.of(*allocation.memory), *allocation.memory)), false};
  limits.gpu_share = allocation.gpu_share;
  if (!allocation.is_denied_gpus) return;
  for (const char* name : {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "SLURM_JOB_GPUS"})
    request.environment[name] = "";
}

}  // namespace

Result<Share> prepare_share(sources::TestSource& source, const Options& options, history::History& history) {
  if (options.is_worker()) return prepare_worker(source, options, history);
  if (options.shard) return prepare_shard(source, options, *options.shard);
  TRY_LET(suite, prepare_suite(source, options, history));
  return Share{std::move(suite)};
}

TimeLimit keep_to_allocation(run::Request& request, const Options& options, report::Console& console) {
  const auto ask = [&](const std::vector<std::string>& command) {
    return slurm::ask_slurm(command, options.environment);
  };
  const auto allocation = slurm::read_allocation(options.environment, ask, std::time(nullptr));
  if (!allocation) return {};
  for (const std::string& problem : allocation->problems) console.warn(problem);
  if (options.slurm.workers == 0 || options.is_worker()) keep_to_node(request, *allocation, console);
  if (!allocation->seconds) return {};
  if (!options.is_worker()) return unix_now() + *allocation->seconds;
  request.limits.stop_after = *allocation->seconds - std::min(*allocation->seconds / 10, 30.0);
  return {};
}

Result<RunRecord> submit(const Options& options, const run::Request& request, report::Console& console) {
  if (request.tests.empty()) return run::run_tests(request, console);
  slurm::Submission submission = options.slurm;
  const int jobs = options.limits.shared_cores > 0 ? run::kUnboundedJobs : options.limits.jobs;
  if (const auto cpus = slurm::cpu_option(jobs, submission.options, submission.environment))
    submission.options.insert(submission.options.begin(), *cpus);
  return slurm::run_on_slurm(request, submission, {console, print, options.console.verbose});
}

Ending work_for_submitter(const Options& options, const run::Request& request, std::vector<Test>& tests) {
  const auto worked = slurm::work(options.worker_folder, request, tests, options.slurm.silence);
  return worked ? Ending() : refuse(worked.error(), kExitFailure);
}

}  // namespace testberth::app
