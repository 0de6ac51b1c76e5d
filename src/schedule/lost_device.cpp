#include "schedule/lost_device.h"

#include <algorithm>

#include "schedule/placement.h"

namespace testberth::schedule {
namespace {

constexpr Seconds kTimeBetweenChecks = 1;

}  // namespace

void note_lost_device(State& state, const Lease& lease, const Ended& ended) {
  if (!ended.has_evidence_of(Cause::kDeviceLost) || !state.settings.policy.is_suite) return;
  std::vector<DeviceId> devices;
  devices.reserve(ended.measurement.devices.size());
  for (const DeviceUse& use : ended.measurement.devices) devices.push_back(use.device);
  if (devices.empty()) devices = lease.demand.gpus;
  for (const DeviceId id : devices) {
    Pool& pool = state.pool(id);
    if (!pool.pause && !pool.seen.is_gone) pool.pause = Pool::Pause();
  }
}

void check_paused_devices(State& state) {
  for (DeviceId id = kHost + 1; id < state.capacity.pool_count(); ++id) {
    std::optional<Pool::Pause>& pause = state.pool(id).pause;
    if (!pause || state.now < pause->next_check) continue;
    const auto is_there = [id](const auto& entry) {
      return !entry.second.is_background && entry.second.has_gpu_open && entry.second.demand.may_open(id);
    };
    if (std::ranges::any_of(state.capacity.leases(), is_there) || state.queue.is_all_done()) continue;
    pause->next_check = kNever;
    pause->first_check = std::min(pause->first_check, state.now);
    state.actions.emplace_back(Check{id});
  }
}

void note_check(State& state, const Checked& checked) {
  Pool& pool = state.pool(checked.device);
  if (!pool.pause) return;
  if (!checked.works && state.now < pool.pause->first_check + state.settings.hold_limit) {
    pool.pause->next_check = state.now + kTimeBetweenChecks;
    return;
  }
  pool.pause.reset();
  if (checked.works) return;
  pool.is_retired = pool.seen.is_gone = true;
  for (Task& task : state.queue.tasks()) std::erase(task.pinned_gpus, checked.device);
  sort_out_gpus(state);
  state.actions.emplace_back(Retire{checked.device});
}

bool is_on_paused_device(const State& state, const Demand& demand) {
  return std::ranges::any_of(demand.gpus, [&](DeviceId id) { return state.pool(id).pause && demand.may_open(id); });
}

}  // namespace testberth::schedule
