// What Slurm has granted the job that this process is in. Which GPUs is for devices/ to read.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/units.h"
#include "platform/environment.h"

namespace testberth::slurm {

struct Allocation {
  std::string job;
  std::optional<int> cpus;
  std::optional<Bytes> memory;
  double gpu_share = 1;            // of each of its GPUs, if it has shards of them
  bool is_denied_gpus = false;     // the node has GPUs that Slurm hands out, and the job has none
  std::optional<Seconds> seconds;  // until its time limit
  std::vector<std::string> problems;
};

using AskSlurm = std::function<Result<std::string>(const std::vector<std::string>& command)>;

// None outside a job.
std::optional<Allocation> read_allocation(const Environment& environment, const AskSlurm& ask, std::int64_t unix_time);

}  // namespace testberth::slurm
