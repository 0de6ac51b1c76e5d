#include "slurm/commands.h"

#include <algorithm>
#include <csignal>

#include "attempt/test_environment.h"
#include "base/text.h"
#include "platform/capture.h"
#include "platform/files.h"
#include "platform/linux/spawn.h"
#include "slurm/waiting.h"

namespace testberth::slurm {
namespace {

constexpr Seconds kSubmissionTimeout = 180;  // sbatch tries again by itself while the controller is busy
constexpr Seconds kClearingTime = 2;

// It reads job ids until the pipe closes, which it does however the submitter ends.
constexpr const char* kGuardScript =
    R"(while read -r job; do set -- "$@" "$job"; done; [ $# = 0 ] || exec scancel --quiet "$@")";

// sbatch takes "-c4", "--cpus-per-task 4" and "--cpus-per-task=4", and a long name cut short.
bool is_option(std::string_view word, std::string_view name) {
  const std::string_view given = word.substr(0, word.find('='));
  return name.starts_with("--") ? given.size() > 3 && name.starts_with(given) : word.starts_with(name);
}

// A job that submits jobs would otherwise pass its own grant on to them, as if it were theirs.
Environment for_submitting(Environment environment) {
  const bool is_in_job = environment.contains("SLURM_JOB_ID");
  std::erase_if(environment, [&](const auto& variable) {
    const std::string& name = variable.first;
    const bool finds_cluster = name.starts_with("SLURM_CONF") || name == "SLURM_CLUSTERS" || name == "SLURM_JWT";
    return (is_in_job && name.starts_with("SLURM_") && !finds_cluster) || name == "SBATCH_WAIT" ||
           name == "SBATCH_ARRAY_INX" || name == attempt::kLeaseVariable || name == "MAKEFLAGS";
  });
  return environment;
}

// Slurm prints "status:signal" from 23.02 on, and a wait status before.
int exit_code_in(std::string_view text) {
  const size_t colon = text.find(':');
  const std::int64_t number = parse_integer(text.substr(0, colon)).value_or(0);
  return static_cast<int>(colon == std::string_view::npos ? number / 256 : number);
}

}  // namespace

std::pair<JobId, JobState> job_in(std::string_view line) {
  const auto field = [&] {
    const std::string_view text = line.substr(0, line.find('|'));
    line.remove_prefix(std::min(text.size() + 1, line.size()));
    return std::string(trim(text));
  };
  return {field(), {field(), exit_code_in(field()), field(), field()}};
}

Result<std::string> ask_slurm(const std::vector<std::string>& command, Environment environment, Seconds timeout) {
  // These would filter or reshape the answer.
  std::erase_if(environment, [&](const auto& variable) {
    return command.front() != "sbatch" && variable.first.starts_with(to_upper(command.front()) + "_");
  });
  if (command.front() != "sbatch") environment["SLURM_TIME_FORMAT"] = "%s";
  TRY_LET(done, platform::run_and_capture({command, assignments_of(environment)}, timeout));
  if (done.succeeded) return done.output;
  std::string said;
  for (const std::string_view line : split(done.errors, '\n')) said = appended(said, "; ", std::string(trim(line)));
  return fail("{}", said.empty() ? command.front() + " failed" : said);
}

Result<> check_sbatch_options(const std::vector<std::string>& options) {
  for (const std::string& word : options) {
    for (const char* name : {"--wrap", "--array", "-a", "--wait", "-W", "--test-only", "--quiet", "-Q", "--help",
                             "--usage", "--version"}) {
      if (is_option(word, name))
        return fail("{} cannot be used, since each worker is one job of testberth's own", name);
    }
    if (is_option(word, "--clusters") || is_option(word, "-M"))
      return fail("name the cluster in SLURM_CLUSTERS instead of {}, so that squeue and scancel find it too", word);
  }
  return {};
}

std::optional<std::string> cpu_option(int jobs, const std::vector<std::string>& options,
                                      const Environment& environment) {
  if (jobs < 2 || environment.contains("SBATCH_EXCLUSIVE") || environment.contains("SBATCH_CPUS_PER_GPU"))
    return std::nullopt;
  for (const char* name : {"-c", "--cpus-per-task", "--cpus-per-gpu", "--mincpus", "--exclusive", "-n", "--ntasks"}) {
    if (std::ranges::any_of(options, [&](const std::string& word) { return is_option(word, name); }))
      return std::nullopt;
  }
  const std::string sizes = ask_slurm({"sinfo", "--noheader", "--exact", "--format=%c"}, environment).value_or("");
  if (trim(sizes).empty()) return std::nullopt;
  std::int64_t cpus = jobs;
  for (const std::string_view line : split(sizes, '\n')) cpus = std::min(cpus, parse_integer(line).value_or(cpus));
  return fmt::format("--cpus-per-task={}", std::max<std::int64_t>(cpus, 1));
}

bool JobState::is_over() const {
  constexpr auto kFinal =
      std::to_array<std::string_view>({"", "BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL",
                                       "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"});
  return std::ranges::find(kFinal, state) != kFinal.end();
}

Jobs::Jobs(Environment environment, std::vector<std::string> options)
    : environment_(for_submitting(std::move(environment))), options_(std::move(options)) {}

Jobs::~Jobs() {
  to_guard_.close();  // so if close() has not worked, the guard tries
}

Result<> Jobs::start_guard() {
  TRY_LET(pipe, platform::make_pipe());
  TRY_LET(pid,
          platform::spawn("/bin/sh", {{"sh", "-c", kGuardScript, "berth-guard"}, assignments_of(environment_), "/"},
                          {pipe.ours.get(), -1, -1}));
  guard_ = pid;
  to_guard_ = std::move(pipe.theirs);
  return {};
}

Result<JobId> Jobs::submit(const std::vector<std::string>& command) {
  if (guard_ == 0) TRY(start_guard());
  // The user's options win over those before them. Slurm would start a requeued job on a used folder.
  std::vector<std::string> words{"sbatch", "--parsable"};
  if (!environment_.contains("SBATCH_JOB_NAME")) words.emplace_back("--job-name=testberth");
  if (!environment_.contains("SBATCH_OUTPUT")) words.emplace_back("--output=/dev/null");
  words.insert(words.end(), options_.begin(), options_.end());
  words.insert(words.end(), {"--nodes=1", "--no-requeue"});
  words.insert(words.end(), command.begin(), command.end());
  const auto said = ask_slurm(words, environment_, kSubmissionTimeout);
  if (!said && said.error().message.starts_with("cannot start"))
    return fail("--slurm needs Slurm's sbatch on the PATH: {}", said.error().message);
  if (!said) return fail("Slurm refused the job: {}", said.error().message);
  // A site's wrapper may print more than the id.
  for (const std::string_view line : split(*said, '\n')) {
    const auto id = parse_integer(line.substr(0, line.find(';')));
    if (!id) continue;
    static_cast<void>(platform::write_all(to_guard_, fmt::format("{}\n", *id)));
    return submitted_.emplace_back(std::to_string(*id));
  }
  return fail("sbatch gave no job id, but printed '{}'", trim(*said));
}

Result<std::map<JobId, JobState>> Jobs::states(const std::vector<JobId>& jobs) const {
  std::map<JobId, JobState> states;
  for (const JobId& job : jobs) states[job] = {};
  const auto said = ask_slurm({"squeue", "--noheader", "--states=all", "--jobs=" + join(jobs, ","),
                               "--Format=JobID:|,State:|,exit_code:|,NodeList:|,Reason:|"},
                              environment_);
  if (!said && said.error().message.find("Invalid job id") != std::string::npos) return states;
  if (!said) return tl::unexpected(said.error());
  for (const std::string_view line : split(*said, '\n')) {
    auto [job, state] = job_in(line);
    if (states.contains(job)) states[job] = std::move(state);
  }
  return states;
}

Result<> Jobs::cancel(const std::vector<JobId>& jobs) const {
  if (jobs.empty()) return {};
  std::vector<std::string> words{"scancel", "--quiet"};
  words.insert(words.end(), jobs.begin(), jobs.end());
  const auto said = ask_slurm(words, environment_);
  return said ? Result<>() : fail("cannot cancel job {}: {}", join(jobs, ", "), said.error().message);
}

Result<> Jobs::close() {
  TRY(cancel(submitted_));
  if (guard_ != 0) {
    kill(guard_, SIGKILL);
    platform::reap(std::exchange(guard_, 0));
  }
  for (const platform::Stopwatch watch; !submitted_.empty() && watch.seconds() < kClearingTime; nap(0.1)) {
    const auto left = states(submitted_);
    if (!left || std::ranges::all_of(*left, [](const auto& job) { return job.second.is_over(); })) break;
  }
  return {};
}

}  // namespace testberth::slurm
