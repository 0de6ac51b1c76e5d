#include "schedule/placement.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "base/text.h"
#include "schedule/gpu_time.h"

namespace testberth::schedule {
namespace {

bool is_usable(const State& state, DeviceId id) {
  return state.devices[id].is_granted && state.devices[id].is_listed && !state.pool(id).seen.is_gone;
}

// A software device has the host's memory and the CPU's vendor, so it meets much that no CUDA test can use it for.
// Beside a real GPU it is for tests that ask for it by name, or for something of its API's.
bool may_take_software(const State& state, const std::vector<Requirement>& requirements) {
  const auto is_real = [](const Device& device) { return !device.is_software && device.is_listed; };
  const auto may_mean_it = [](const Requirement& one) {
    return one.relation != "!=" &&
           (one.key == "name" || one.key.starts_with("vulkan.") || one.key.starts_with("opencl."));
  };
  return requirements.empty() || std::none_of(state.devices.begin() + kHost + 1, state.devices.end(), is_real) ||
         std::ranges::any_of(requirements, may_mean_it);
}

std::vector<DeviceId> qualified(const State& state, const std::vector<Requirement>& requirements) {
  std::map<int, std::vector<DeviceId>> by_tier;
  const bool takes_software = may_take_software(state, requirements);
  for (DeviceId id = kHost + 1; id < state.devices.size(); ++id) {
    const Device& device = state.devices[id];
    if (is_usable(state, id) && (takes_software || !device.is_software) && meets_all(device, requirements))
      by_tier[device.is_software ? 2 : device.shares_host_memory ? 1 : 0].push_back(id);
  }
  // Software devices are all the one CPU, so there is nothing to spread tests over.
  if (by_tier.contains(2)) by_tier[2].resize(1);
  return by_tier.empty() ? std::vector<DeviceId>() : by_tier.begin()->second;
}

// By convention, the ids of a spec file's "gpus" are indexes among the visible ones.
std::vector<DeviceId> named_by_resources(const State& state, const Test& test) {
  std::vector<DeviceId> named;
  const auto groups = state.capacity.groups_for(test);
  for (const ResourceGroup& group : groups.value_or(std::vector<ResourceGroup>())) {
    for (const ResourceSlots& given : group) {
      const auto index = static_cast<size_t>(parse_integer(given.id).value_or(-1));
      if (given.type.find("gpu") == std::string::npos || index >= state.usual_gpus.size()) continue;
      if (std::ranges::find(named, state.usual_gpus[index]) == named.end()) named.push_back(state.usual_gpus[index]);
    }
  }
  return named;
}

}  // namespace

void sort_out_gpus(State& state) {
  state.usual_gpus = qualified(state, {});
  for (Task& task : state.queue.tasks()) {
    if (!task.test->requirements.empty()) task.qualified_gpus = qualified(state, task.test->requirements);
  }
}

const std::vector<DeviceId>& gpus_for(const State& state, const Task& task) {
  return task.test->requirements.empty() ? state.usual_gpus : task.qualified_gpus;
}

std::string unmet_by(const State& state, const Task& task) {
  const Test& test = *task.test;
  const size_t count = gpus_for(state, task).size();
  if (!test.asks_of_gpus() || std::ssize(gpus_for(state, task)) >= std::max(test.gpus, 1)) return "";
  // A skip would let a run pass because its GPU or driver broke.
  if (state.may_have_unseen_gpus ||
      std::ranges::any_of(state.capacity.pools(), [](const Pool& pool) { return pool.seen.is_gone; }))
    return "";
  if (count > 0 || test.requirements.empty())
    return fmt::format("it needs {} GPUs, and this run has {} for it", test.gpus, count);

  std::vector<std::string> lacks;
  for (DeviceId id = kHost + 1; id < state.devices.size(); ++id) {
    const Device& device = state.devices[id];
    if (!is_usable(state, id) || (device.is_software && !state.devices[state.usual_gpus.front()].is_software)) continue;
    const auto first =
        std::ranges::find_if(test.requirements, [&](const Requirement& one) { return !one.lack_of(device).empty(); });
    if (first == test.requirements.end()) continue;
    lacks.push_back(fmt::format("it requires {}, and {} {}", first->text(), device.name, first->lack_of(device)));
  }
  lacks.erase(std::unique(lacks.begin(), lacks.end()), lacks.end());
  return lacks.empty() ? fmt::format("it requires {}, and this run has no GPU", test.requirements.front().text())
                       : join(lacks, "; ");
}

std::vector<DeviceId> own_choice(const State& state, const Task& task, const Profile* profile) {
  if (state.capacity.has_spec() && !task.test->resource_groups.empty()) {
    if (auto named = named_by_resources(state, *task.test); !named.empty()) return named;
  }
  if (!task.pinned_gpus.empty() || profile == nullptr || profile->traits.own_device.empty()) return task.pinned_gpus;
  for (const DeviceId id : gpus_for(state, task)) {
    if (state.devices[id].id == profile->traits.own_device) return {id};
  }
  return {};
}

std::vector<DeviceId> by_merit(const State& state, const Task& task, const FreeCapacity& free,
                               std::vector<DeviceId> candidates, bool keeps_it_busy, const BytesOn& bytes_on) {
  if (candidates.size() < 2) return candidates;
  const auto merit = [&](DeviceId id) {
    const Bytes bytes = bytes_on(id);
    const bool can_start = bytes <= free.bytes(id) && free.process_slots(id) > 0 && !free.is_closed[id];
    return std::tuple(can_start, bytes <= state.pool(id).limit_after_peers(),
                      keeps_it_busy ? -std::round(gpu_load(state, id)) : 0, can_start && id == task.preferred_gpu,
                      free.bytes(id) / (1 + free.attempts[id]));
  };
  std::ranges::stable_sort(candidates, std::greater(), merit);
  return candidates;
}

bool has_roomier_gpu(const State& state, const Lease& lease, PoolId pool, Bytes wanted) {
  const Task& task = state.task(lease.test());
  if (pool == kHost || lease.demand.sees_all || !task.pinned_gpus.empty() || task.wants_room) return false;
  const Bytes limit_after_peers = std::max<Bytes>(state.pool(pool).limit_after_peers(), 0);
  return std::ranges::any_of(gpus_for(state, task), [&](DeviceId id) {
    return state.pool(id).limit_after_peers() >= std::max(wanted, limit_after_peers + state.pool(pool).usable / 10);
  });
}

void follow(State& state, AttemptId attempt, PoolId pool) {
  Lease& lease = state.lease(attempt);
  const std::vector<DeviceId>& given = lease.demand.gpus;
  std::vector<DeviceId>& own = state.task(lease.test()).pinned_gpus;
  if (pool == kHost || (own.empty() && std::ranges::find(given, pool) != given.end())) return;
  if (std::ranges::find(own, pool) != own.end()) return;
  own.push_back(pool);
  for (const DeviceId id : given) {
    if (std::ranges::find(own, id) != own.end()) continue;
    if (in_pool(lease.used, id) > 0 || lease.requests.contains(id)) {
      own.push_back(id);
    } else {
      state.shrink(attempt, id, 0);
    }
  }
}

bool sees_fewer_than_it_could(const State& state, const Task& task, const Demand& demand) {
  return task.test->gpus != 0 && !demand.sees_all && !demand.gets_all &&
         demand.gpus.size() < gpus_for(state, task).size();
}

}  // namespace testberth::schedule
