#include "plan/newcomers.h"

#include <algorithm>
#include <utility>

#include "core/margins.h"
#include "plan/need.h"

namespace testberth::plan {
namespace {

constexpr Bytes kContextSize = 600 * kMiB;  // a large card's
constexpr Seconds kTimeToShow = 0.15;
constexpr Seconds kFirstTimeToShow = 0.07;  // one reading
constexpr Seconds kTimeToOpenGpu = 3;
constexpr Seconds kShareLasts = 1;
constexpr int kMostNewcomers = 1024;

// A suite is taken to use no GPU until one of its tests does.
void let_in_more(const State& state, Pool& pool) {
  pool.newcomers_at_once =
      state.met_unprobed_test ? std::min(2 * pool.newcomers_at_once, kMostNewcomers) : kMostNewcomers;
}

}  // namespace

bool is_only_watched(const State& state, DeviceId gpu) {
  return state.pools[gpu].seen.sight != Sight::kNone &&
         (state.met_unprobed_test || state.devices[gpu].property(kCudaProbeProperty).empty());
}

// Where only a device's total shows, a newcomer can be measured only if it is alone there.
Bytes newcomers_share(const State& state, DeviceId gpu) {
  const Pool& pool = state.pools[gpu];
  if (!is_only_watched(state, gpu)) return 0;
  // It does not wait for another job on a mere guess that it wants a GPU.
  if (!state.met_unprobed_test)
    return std::min(std::min(kContextSize, pool.space() / 8) / pool.newcomers_at_once,
                    std::max<Bytes>(state.room(gpu), 0));
  Bytes usual = std::min(kContextSize, pool.space() / 8);
  if (state.new_gpu_users > 0) usual = sampled_need(state.new_gpu_peaks / state.new_gpu_users);
  return std::max<Bytes>(pool.seen.sight == Sight::kByTotal ? pool.space() : std::min(usual, pool.space()), kMiB) /
         pool.newcomers_at_once;
}

bool has_enough_newcomers(const State& state, DeviceId gpu) {
  const auto is_unseen_there = [gpu](const auto& entry) {
    return entry.second.is_unseen && entry.second.need.gpus.front() == gpu;
  };
  return std::ranges::count_if(state.leases, is_unseen_there) >= state.pools[gpu].newcomers_at_once;
}

void watch_newcomer(State& state, AttemptId attempt) {
  Lease& lease = state.leases.at(attempt);
  state.met_unprobed_test |= lease.is_unprobed && !lease.leftovers;
  if (!lease.need.is_newcomer || lease.leftovers) return;
  const DeviceId gpu = lease.need.gpus.front();
  Pool& pool = state.pools[gpu];
  const Bytes used = in_pool(lease.used, gpu);
  if (lease.is_unprobed && used > lease.first_peak) {
    if (lease.first_peak == 0) {
      ++state.new_gpu_users;
      pool.newcomers_at_once = 1;
      lease.first_use = state.now;
    }
    state.new_gpu_peaks += used - std::exchange(lease.first_peak, used);
    state.largest_new_gpu_peak = std::max(state.largest_new_gpu_peak, used);
  }
  if (pool.seen.sight == Sight::kByTotal && lease.first_peak > 0) return;

  const bool is_coming = lease.may_open_gpu && !lease.has_gpu_open;
  const bool has_shown = lease.has_gpu_open || state.now > lease.start + (is_coming                 ? kTimeToOpenGpu
                                                                          : state.met_unprobed_test ? kTimeToShow
                                                                                                    : kFirstTimeToShow);
  if (has_shown && std::exchange(lease.is_unseen, false) && lease.first_peak == 0) let_in_more(state, pool);
  const bool keeps_share =
      is_coming || lease.need.offered > 0 || lease.need.takes_whole_gpus || state.jobs[lease.test].had_usual_room;
  if (!keeps_share && state.now > std::max(lease.start, lease.first_use) + kShareLasts &&
      !std::exchange(lease.share_was_cut, true)) {
    state.shrink(attempt, gpu, used > 0 ? sampled_need(std::max(used, lease.first_peak)) : 0);
  }
}

bool gets_room_like_others(const State& state, const Lease& lease, Job& job, const Evidence& evidence) {
  if (!lease.need.is_newcomer || evidence.is_observed || job.had_usual_room || job.was_void) return false;
  job.had_usual_room = true;
  job.gpu_at_least = std::max(job.gpu_at_least, sampled_need(lease.first_peak));
  return state.settings.jobs > 1;
}

Bytes room_like_others(const State& state, DeviceId gpu) {
  const Bytes space = state.pools[gpu].space();
  return std::min(std::max(sampled_need(state.largest_new_gpu_peak), space / 4), space);
}

void note_newcomers_end(State& state, const Lease& lease, const Ended& ended) {
  if (!lease.need.is_newcomer) return;
  const DeviceId gpu = lease.need.gpus.front();
  Pool& pool = state.pools[gpu];
  if (ended.evidence.cause == Cause::kDeviceOom) {
    // It was seen with little or nothing, yet needs more than there was. Unless that counts, the whole queue follows
    // it.
    const Bytes had = lease.claim(gpu) + std::max<Bytes>(state.room(gpu), 0);
    state.met_unprobed_test = true;
    state.new_gpu_users = std::max(state.new_gpu_users, 1);
    state.new_gpu_peaks =
        std::max(state.new_gpu_peaks, state.new_gpu_users * std::min(had + had / 2, pool.space() / 2));
    pool.newcomers_at_once = 1;
  } else if (lease.is_unseen && lease.first_peak == 0 && !ended.measurement.doubtful_on) {
    let_in_more(state, pool);
  }
}

}  // namespace testberth::plan
