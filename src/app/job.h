// The CI job that this process belongs to.
#pragma once

#include <string>

#include "app/options.h"
#include "journal/job_log.h"
#include "model/run_record.h"

namespace testberth::app {

// TESTBERTH_JOB, or else the CI system's own id. Empty outside any.
std::string job_of(const Environment& environment);
journal::JobLog job_log(const Environment& environment);

// Seconds since 1970.
Seconds unix_now();

// Who it is among the runs on this machine.
run::Membership membership_of(const Environment& environment, const std::string& folder, Role role);

// When Slurm will end the job, in seconds since 1970.
using TimeLimit = std::optional<Seconds>;

// The job's steps so far and its deadline, for a run that starts now.
run::Timeline timeline_of(const Options& options, TimeLimit time_limit);

// Adds what the job's steps have done since the run began. With no run, it has only those.
void update_steps(RunRecord& run, const Environment& environment);

}  // namespace testberth::app
