// --shard, --slurm, and any run inside a Slurm job.
#pragma once

#include "cli/commands.h"
#include "suite/suite.h"

namespace testberth::cli {

Result<Shard> parse_shard(const std::string& text);
Result<Seconds> parse_silence(const std::string& text);

// `text` is words and quotes, but no shell.
Result<> add_sbatch_options(std::vector<std::string>& options, const std::string& text);

// prepare_suite(), for a run that may be a shard or a worker.
Result<suite::Suite> prepare_share(Options& options, const ctest::BuildTree& tree, const suite::Settings& settings,
                                   history::History& history);

// Inside a Slurm job, lowers the limits to what the job has.
void keep_to_allocation(Options& options, report::Console& console);

Result<RunRecord> submit(const Options& options, const run::Request& request, report::Console& console);
Ending work_for_submitter(const Options& options, const run::Request& request, std::vector<Test>& tests);

}  // namespace testberth::cli
