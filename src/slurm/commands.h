// Slurm, through its own commands.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/units.h"
#include "platform/descriptor.h"
#include "platform/environment.h"

namespace testberth::slurm {

// Runs one of Slurm's commands, and returns what it printed, with dates as Unix times. The error is in Slurm's words.
Result<std::string> ask_slurm(const std::vector<std::string>& command, Environment environment, Seconds timeout = 10);

// Options with which sbatch would not submit one job that runs our script.
Result<> check_sbatch_options(const std::vector<std::string>& options);

// "--cpus-per-task=N" for `jobs` tests at once, as far as every node has that many. None if `options` see to it.
std::optional<std::string> cpu_option(int jobs, const std::vector<std::string>& options,
                                      const Environment& environment);

using JobId = std::string;

struct JobState {
  std::string state;  // empty if Slurm no longer knows it
  int exit_code = 0;
  std::string node;
  std::string reason;

  [[nodiscard]] bool is_pending() const { return state == "PENDING"; }
  [[nodiscard]] bool is_over() const;
};

// A line of squeue's: "id|state|exit code|node|reason".
std::pair<JobId, JobState> job_in(std::string_view line);

// The jobs of one run. None outlives it: a process of its own cancels them if this one is killed.
class Jobs {
 public:
  Jobs(Environment environment, std::vector<std::string> options);
  Jobs(const Jobs&) = delete;
  Jobs& operator=(const Jobs&) = delete;
  ~Jobs();

  // `command` is the script and its arguments.
  Result<JobId> submit(const std::vector<std::string>& command);
  [[nodiscard]] Result<std::map<JobId, JobState>> states(const std::vector<JobId>& jobs) const;
  [[nodiscard]] Result<> cancel(const std::vector<JobId>& jobs) const;

  // Cancels what is left, and gives Slurm a moment to clear it away.
  Result<> close();

 private:
  Result<> start_guard();

  Environment environment_;
  std::vector<std::string> options_;
  std::vector<JobId> submitted_;
  int guard_ = 0;
  platform::Descriptor to_guard_;
};

}  // namespace testberth::slurm
