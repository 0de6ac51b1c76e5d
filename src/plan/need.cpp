#include "plan/need.h"

#include <algorithm>

namespace testberth::plan {
namespace {

constexpr Bytes kFirstHostGuess = 256 * kMiB;
constexpr Seconds kGuessLasts = 1;

// Host memory is only sampled and cannot be held, so its margin is wide. A probed allocation that overruns just waits.
Bytes host_need(Bytes peak) {
  return peak + peak / 8 + 4 * kMiB;
}

Bytes gpu_need(const Profile& profile) {
  const Bytes peak = profile.gpu.value_or(0);
  return std::max(peak + peak / 256 + profile.gpu_overhead.value_or(kDriverAllowance), kDriverAllowance);
}

Bytes host_guess(const State& state) {
  const Bytes first = std::min(kFirstHostGuess, state.pools[kHost].limit / 4);
  return (first + state.new_host_needs) / (1 + state.new_tests_ended);
}

void add_profile(const State& state, const Profile& profile, Need& need) {
  need.seconds = profile.seconds;
  need.bytes[kHost] = host_need(profile.host);
  if (profile.device_kind.empty()) return;
  const auto device = std::ranges::find(state.devices, profile.device_kind, &Device::kind);
  if (device->shares_host_memory) {
    need.bytes[kHost] = std::max(need.bytes[kHost], host_need(profile.gpu.value_or(0)));
  } else {
    need.bytes[static_cast<PoolId>(device - state.devices.begin())] = gpu_need(profile);
  }
}

// What was measured counts before what was declared. Tests open the first GPU unless they are known to do otherwise.
void add_declarations(const State& state, const Test& test, const Profile* profile, Need& need) {
  if (profile == nullptr && test.host_memory) need.bytes[kHost] = test.host_memory->of(state.devices[kHost].bytes);
  PoolId gpu = kHost;
  for (PoolId pool = state.pools.size(); --pool > kHost;) {
    if (!state.devices[pool].shares_host_memory && need.bytes[pool] >= (gpu == kHost ? 0 : need.bytes[gpu])) gpu = pool;
  }
  if (gpu == kHost) return;
  const bool is_measured = profile != nullptr && profile->gpu > 0;
  if (!is_measured && test.gpu_memory) need.bytes[gpu] = test.gpu_memory->of(state.devices[gpu].bytes);
  if (test.exclusive) need.bytes[gpu] = std::max(need.bytes[gpu], state.pools[gpu].space());
}

}  // namespace

Need need_of(const State& state, const Job& job) {
  const int jobs = state.settings.jobs;
  Need need{.bytes = std::vector<Bytes>(state.pools.size())};
  if (job.test->disabled) return {.bytes = need.bytes, .seconds = 0};
  need.slots = job.alone || job.test->run_serial ? jobs : std::clamp(job.test->processors, 1, jobs);

  if (const Profile* profile = profile_for(job.profiles, state.devices)) {
    add_profile(state, *profile, need);
  } else {
    // It gets no share of a GPU yet: it may use none, and the probe will ask for what it does use.
    need.is_guess = true;
    need.bytes[kHost] = host_guess(state);
  }
  add_declarations(state, *job.test, profile_for(job.profiles, state.devices), need);
  for (PoolId id = 0; id < state.pools.size(); ++id) {
    const Pool& pool = state.pools[id];
    need.bytes[id] = std::min({std::max(need.bytes[id], in_pool(job.at_least, id)), pool.limit, pool.usable});
  }
  return need;
}

void improve_guess(State& state, Bytes host_peak) {
  state.new_host_needs += host_need(host_peak);
  ++state.new_tests_ended;
}

void correct_guesses(State& state) {
  for (auto& [id, lease] : state.leases) {
    if (!lease.host_is_guess || state.now < lease.start + kGuessLasts) continue;
    lease.host_is_guess = false;
    state.shrink(id, kHost, host_need(in_pool(lease.used, kHost)));
  }
}

}  // namespace testberth::plan
