#include "cli/cluster_commands.h"

#include <ctime>

#include "base/text.h"
#include "cli/job.h"
#include "cli/preparation.h"
#include "cli/terminal.h"
#include "history/history_file.h"
#include "run/runner.h"
#include "shards/shards.h"
#include "slurm/allocation.h"
#include "slurm/commands.h"
#include "slurm/submitter.h"
#include "slurm/worker.h"

namespace testberth::cli {
namespace {

constexpr int kMostShards = 10'000;

Result<suite::Suite> prepare_shard(Options& options, Shard& shard, const ctest::BuildTree& tree,
                                   const suite::Settings& settings) {
  // Also for --select and the settings, which must choose the same tests on every machine.
  history::History common("", tree.project, tree.build_type, nullptr);
  if (!options.history_file.empty()) {
    TRY_LET(file, history::read_history_file(options.history_file));
    common.assume(history::profiles_in(file, tree.build_type));
  }
  TRY_LET(suite, prepare_suite(options, tree, settings, common));
  shards::Profiles profiles;
  for (const Test& test : suite.tests) profiles.push_back(common.profiles_of({test.name, test.occurrence}));
  options.no_tests_is_error &= suite.tests.empty();  // there may be more shards than tests
  suite.tests = shards::take_shard(std::move(suite.tests), profiles, shard);
  return std::move(suite);
}

void keep_to_node(Options& options, const slurm::Allocation& allocation, report::Console& console) {
  run::Limits& limits = options.limits;
  if (allocation.cpus && limits.jobs > *allocation.cpus) {
    const std::string cpus = count_of(static_cast<size_t>(*allocation.cpus), "CPU");
    if (limits.shared_cores == 0 && limits.jobs != kUnboundedJobs)
      console.warn(fmt::format("Slurm has granted {}, so -j{} becomes -j{}", cpus, limits.jobs, *allocation.cpus));
    limits.jobs = *allocation.cpus;
    limits.shared_cores = 0;
  }
  if (allocation.memory)
    limits.host = {static_cast<double>(std::min(limits.host.of(*allocation.memory), *allocation.memory)), false};
  limits.gpu_share = allocation.gpu_share;
  if (!allocation.is_denied_gpus) return;
  for (const char* name : {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "SLURM_JOB_GPUS"})
    options.environment[name] = "";
}

}  // namespace

Result<Shard> parse_shard(const std::string& text) {
  const size_t slash = text.find('/');
  const auto index = parse_integer(text.substr(0, slash));
  const auto count = slash == std::string::npos ? std::nullopt : parse_integer(text.substr(slash + 1));
  if (!index || !count) return fail("'{}' is not a shard like 2/3, the second of three", text);
  if (*count < 1 || *count > kMostShards) return fail("'{}': there can be 1 to {} shards", text, kMostShards);
  if (*index < 1 || *index > *count)
    return fail("there is no shard {0}/{1}; they go from 1/{1} to {1}/{1}", *index, *count);
  return Shard{static_cast<int>(*index), static_cast<int>(*count)};
}

Result<Seconds> parse_silence(const std::string& text) {
  TRY_LET(seconds, parse_duration(text));
  if (seconds < 2) return fail("'{}' is shorter than 2s, which a healthy job may be silent for", text);
  return seconds;
}

Result<> add_sbatch_options(std::vector<std::string>& options, const std::string& text) {
  char quote = 0;
  bool is_in_word = false;
  for (const char c : text) {
    const bool parts = quote == 0 && std::isspace(static_cast<unsigned char>(c)) != 0;
    if (!std::exchange(is_in_word, !parts) && !parts) options.emplace_back();
    if (quote == 0 ? c == '\'' || c == '"' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else if (!parts) {
      options.back() += c;
    }
  }
  if (quote != 0) return fail("a quote is not closed in: {}", text);
  return slurm::check_sbatch_options(options);
}

Result<suite::Suite> prepare_share(Options& options, const ctest::BuildTree& tree, const suite::Settings& settings,
                                   history::History& history) {
  if (options.worker_folder.empty()) {
    return options.shard ? prepare_shard(options, *options.shard, tree, settings)
                         : prepare_suite(options, tree, settings, history);
  }
  // A worker needs only to find the tests that it is given. Which those are, and until when, is for the submitter.
  options.shard.reset();
  options.resume = false;
  options.limits.stop_after.reset();
  options.deadline.reset();
  TRY_LET(profiles, slurm::profiles_from_submitter(options.worker_folder));
  for (const auto& [test, known] : profiles) options.kept_whole.insert(test.name);
  history.assume(std::move(profiles));
  TRY_LET(suite, prepare_suite(options, tree, settings, history));
  suite.warnings.clear();
  return std::move(suite);
}

void keep_to_allocation(Options& options, report::Console& console) {
  const auto ask = [&](const std::vector<std::string>& command) {
    return slurm::ask_slurm(command, options.environment);
  };
  const auto allocation = slurm::read_allocation(options.environment, ask, std::time(nullptr));
  if (!allocation) return;
  for (const std::string& problem : allocation->problems) console.warn(problem);
  if (options.slurm.workers == 0 || !options.worker_folder.empty()) keep_to_node(options, *allocation, console);
  if (!allocation->seconds) return;
  if (options.worker_folder.empty()) {
    options.time_limit = unix_now() + *allocation->seconds;
    return;
  }
  const Seconds in_good_time = *allocation->seconds - std::min(*allocation->seconds / 10, 30.0);
  options.limits.stop_after = std::min(options.limits.stop_after.value_or(kNever), in_good_time);
}

Result<RunRecord> submit(const Options& options, const run::Request& request, report::Console& console) {
  if (request.tests.empty()) return run::run_tests(request, console);
  slurm::Submission submission = options.slurm;
  const int jobs = options.limits.shared_cores > 0 ? kUnboundedJobs : options.limits.jobs;
  if (const auto cpus = slurm::cpu_option(jobs, submission.options, submission.environment))
    submission.options.insert(submission.options.begin(), *cpus);
  return slurm::run_on_slurm(request, submission, {console, print, options.console.verbose});
}

Ending work_for_submitter(const Options& options, const run::Request& request, std::vector<Test>& tests) {
  const auto worked = slurm::work(options.worker_folder, request, tests, options.slurm.silence);
  return worked ? Ending() : refuse(worked.error(), kExitFailure);
}

}  // namespace testberth::cli
