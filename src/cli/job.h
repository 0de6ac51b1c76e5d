// The CI job that this process belongs to.
#pragma once

#include <string>

#include "cli/options.h"
#include "journal/job_log.h"
#include "model/run_record.h"

namespace testberth::cli {

// TESTBERTH_JOB, or else the CI system's own id. Empty outside any.
std::string job_of(const Environment& environment);
journal::JobLog job_log(const Environment& environment);

// Seconds since 1970.
Seconds unix_now();

// Who it is among the runs on this machine.
run::Membership membership_of(const Environment& environment, const std::string& folder, Role role);

// The job's steps so far and its deadline, for a run that starts now.
run::Timeline timeline_of(const Options& options);

// Adds what the job's steps have done since the run began. With no run, it has only those.
void update_steps(RunRecord& run, const Environment& environment);

}  // namespace testberth::cli
