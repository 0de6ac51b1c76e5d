// --shard, --slurm, and any run inside a Slurm job.
#pragma once

#include "app/ending.h"
#include "app/job.h"
#include "history/history.h"
#include "sources/source.h"

namespace testberth::app {

// The tests that this run is to have: all, a shard's, or those that a worker may be handed.
struct Share {
  sources::Suite suite;
  std::optional<Shard> shard;   // with its digests
  bool is_spare_shard = false;  // the suite has tests, and fewer than shards
};

Result<Share> prepare_share(sources::TestSource& source, const Options& options, history::History& history);

// Inside a Slurm job, lowers the request's limits to what the job has.
TimeLimit keep_to_allocation(run::Request& request, const Options& options, report::Console& console);

Result<RunRecord> submit(const Options& options, const run::Request& request, report::Console& console);
Ending work_for_submitter(const Options& options, const run::Request& request, std::vector<Test>& tests);

}  // namespace testberth::app
