#include "slurm/allocation.h"

#include <algorithm>

#include "base/text.h"

namespace testberth::slurm {
namespace {

// 0 if it is unset or makes no sense.
std::int64_t count_in(const Environment& environment, std::string_view name) {
  const std::int64_t count = parse_integer(value_of(environment, name)).value_or(0);
  return count > 0 && count <= std::numeric_limits<int>::max() ? count : 0;
}

std::int64_t cpus_of(const Environment& environment) {
  const std::int64_t of_task = count_in(environment, "SLURM_CPUS_PER_TASK");
  const std::int64_t on_node = count_in(environment, "SLURM_CPUS_ON_NODE");
  // Under srun, the node's others belong to the step's other tasks.
  return of_task > 0 && (on_node == 0 || environment.contains("SLURM_STEP_ID")) ? of_task : on_node;
}

std::int64_t mebibytes_of(const Environment& environment) {
  for (const std::int64_t amount :
       {count_in(environment, "SLURM_MEM_PER_NODE"),
        count_in(environment, "SLURM_MEM_PER_GPU") * count_in(environment, "SLURM_GPUS_ON_NODE"),
        count_in(environment, "SLURM_MEM_PER_CPU") * cpus_of(environment)}) {
    if (amount > 0) return std::min(amount, std::int64_t{1} << 32U);
  }
  return 0;
}

// From a list like "gpu:a100:2(S:0,1),shard:a100:8(S:0,1)".
std::int64_t count_of_resource(std::string_view list, std::string_view name) {
  std::int64_t count = 0;
  for (std::string_view item : split(list.substr(0, list.find('\n')), ',')) {
    item = item.substr(0, item.find('('));
    if (item.substr(0, item.find(':')) == name) count += parse_integer(item.substr(item.rfind(':') + 1)).value_or(1);
  }
  return count;
}

void read_gpus(const Environment& environment, const AskSlurm& ask, Allocation& allocation) {
  const std::int64_t shards = count_in(environment, "SLURM_SHARDS_ON_NODE");
  // Slurm does not empty these for a job that has no GPU. It removes them, which shows every GPU.
  const bool has_grant = std::ranges::any_of(std::array{"SLURM_JOB_GPUS", "SLURM_STEP_GPUS", "SLURM_GPUS_ON_NODE",
                                                        "CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"},
                                             [&](const char* name) { return environment.contains(name); });
  const std::string node = value_of(environment, "SLURMD_NODENAME");
  if (shards == 0 && (has_grant || node.empty())) return;
  const auto resources = ask({"sinfo", "--noheader", "--Node", "--nodes=" + node, "--format=%G"});
  const std::int64_t gpus = count_of_resource(resources.value_or(""), "gpu");
  const std::int64_t all_shards = count_of_resource(resources.value_or(""), "shard");
  if (shards == 0) {
    allocation.is_denied_gpus = gpus > 0;
  } else if (gpus > 0 && all_shards > 0) {
    const std::int64_t own_gpus = std::max<std::int64_t>(count_in(environment, "SLURM_GPUS_ON_NODE"), 1);
    allocation.gpu_share =
        std::min(static_cast<double>(shards * gpus) / static_cast<double>(all_shards * own_gpus), 1.0);
  } else {
    allocation.problems.push_back(fmt::format("cannot tell what part of a GPU this job's {} are ({}); set --gpu-limit",
                                              count_of(static_cast<size_t>(shards), "shard"),
                                              resources ? "sinfo lists none on " + node : resources.error().message));
  }
}

// Slurm is asked first, since the limit may have been changed and only newer versions put it in a variable. Under a
// bare srun, the memory is in none either.
void read_job(const Environment& environment, const AskSlurm& ask, std::int64_t unix_time, Allocation& allocation) {
  const auto said =
      ask({"squeue", "--noheader", "--jobs=" + allocation.job, "--Format=JobID:|,EndTime:|,tres-alloc:|"});
  const auto fields = split(said ? value_after(*said, allocation.job + "|").value_or("") : "", '|');
  const auto end = parse_integer(fields.empty() ? value_of(environment, "SLURM_JOB_END_TIME") : fields.front());
  if (end > 0) allocation.seconds = static_cast<Seconds>(std::max<std::int64_t>(*end - unix_time, 0));
  if (fields.empty() && !end) {
    allocation.problems.push_back(fmt::format("cannot read the time limit of Slurm job {} ({}); set --deadline",
                                              allocation.job, said ? "squeue does not list it" : said.error().message));
  }
  for (const std::string_view item : split(fields.size() > 1 && !allocation.memory ? fields[1] : "", ',')) {
    const auto size = item.starts_with("mem=") ? parse_size(item.substr(4)).value_or(SizeSpec()).of(0) : 0;
    if (size > 0) allocation.memory = size / std::max<std::int64_t>(count_in(environment, "SLURM_JOB_NUM_NODES"), 1);
  }
}

}  // namespace

std::optional<Allocation> read_allocation(const Environment& environment, const AskSlurm& ask, std::int64_t unix_time) {
  const auto job = parse_integer(value_of(environment, "SLURM_JOB_ID"));
  if (!job) return std::nullopt;
  Allocation allocation{std::to_string(*job)};
  if (const std::int64_t cpus = cpus_of(environment); cpus > 0) allocation.cpus = static_cast<int>(cpus);
  if (const std::int64_t mebibytes = mebibytes_of(environment); mebibytes > 0) allocation.memory = mebibytes * kMiB;
  read_gpus(environment, ask, allocation);
  read_job(environment, ask, unix_time, allocation);
  return allocation;
}

}  // namespace testberth::slurm
