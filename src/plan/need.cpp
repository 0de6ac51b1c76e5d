#include "plan/need.h"

#include <algorithm>

#include "core/margins.h"
#include "plan/newcomers.h"
#include "plan/placement.h"

namespace testberth::plan {
namespace {

constexpr Bytes kFirstHostGuess = 256 * kMiB;
constexpr Seconds kGuessLasts = 1;

Bytes host_guess(const State& state) {
  const Bytes first = std::min(kFirstHostGuess, state.pools[kHost].limit / 4);
  return (first + state.new_host_needs) / (1 + state.new_tests_ended);
}

// Works out the GPU side of one test's need. What was measured counts before what was declared.
class GpuNeed {
 public:
  GpuNeed(const State& state, const Job& job, const Profile* profile)
      : state_(state),
        job_(job),
        test_(*job.test),
        profile_(profile),
        habits_(profile == nullptr ? kNoHabits : profile->habits) {
    if (profile == nullptr || profile->device_kind.empty()) return;
    home_ = static_cast<DeviceId>(std::ranges::find(state.devices, profile->device_kind, &Device::kind) -
                                  state.devices.begin());
  }

  void add_to(Need& need, const Room& free) const {
    need.is_new = profile_ == nullptr || !profile_->gpu || habits_.is_doubtful;
    need.sees_all = test_.chooses_gpus || (state_.resources && !test_.resource_groups.empty());
    // A test that no rerun could help gets all that it might want, until it is known.
    const bool is_unknown = test_.role == Role::kTest && need.is_new && !test_.gpu_memory && may_use_gpu();
    const bool has_one_try = is_unknown && !state_.may_restart(test_);
    const bool may_want_all =
        habits_.needs_all || (test_.gpus == 1 && (has_one_try || (is_unknown && job_.hunts_flake())));
    need.gets_all = test_.gpus == kAllGpus || job_.gets_all || (may_want_all && !state_.settings.on_each_gpu);
    need.takes_whole_gpus = test_.exclusive || job_.wants_room || habits_.is_doubtful ||
                            (has_one_try && (!test_.restartable || cannot_be_held()));
    need.gpus = choose(need, free);

    // It keeps to a device that is given to no test, such as a software one beside a real one.
    const bool stays_at_home = is_measured() && (!state_.devices[home_].is_listed || tier_differs(need));
    if (stays_at_home) return reserve(need, home_, gpu_need(*profile_, profile_->gpu.value_or(0)));
    for (size_t place = 0; place < need.gpus.size(); ++place) {
      const DeviceId gpu = need.gpus[place];
      reserve(need, gpu, std::max(bytes_on(gpu, place), need.takes_whole_gpus ? whole_of(gpu) : 0));
      need.seats[gpu] = seats_on(gpu, need);
    }
    if (need.gpus.empty()) return;
    need.is_newcomer = need.is_new && !test_.gpu_memory && may_be_large() && is_only_watched(state_, need.gpus.front());
    if (is_told_its_size()) need.offered = offer_on(need.gpus.front());
  }

 private:
  static inline const Habits kNoHabits;

  [[nodiscard]] bool is_measured() const { return profile_ != nullptr && profile_->gpu > 0; }
  [[nodiscard]] bool is_told_its_size() const {
    return test_.is_capped || !test_.sized_environment.empty() || has_pool();
  }
  // Only the CUDA probe can show it less than is free.
  [[nodiscard]] bool has_pool() const {
    return habits_.has_pool && !test_.exclusive && home_ < state_.devices.size() &&
           !state_.devices[home_].property(kCudaProbeProperty).empty();
  }
  [[nodiscard]] bool may_use_gpu() const {
    return test_.gpus != 0 &&
           (profile_ == nullptr || profile_->gpu != 0 || habits_.is_doubtful || test_.gpu_memory || test_.exclusive);
  }
  // Where a probe can hold it, growth.cpp keeps it from a deadlock instead.
  [[nodiscard]] bool cannot_be_held() const {
    return std::ranges::any_of(gpus_for(state_, job_), [this](DeviceId id) { return is_only_watched(state_, id); });
  }
  // One that passed among others, who together kept to their reservations, needs little or nothing.
  [[nodiscard]] bool may_be_large() const {
    return may_use_gpu() && (profile_ == nullptr || profile_->lower_bound || habits_.is_doubtful ||
                             !profile_->device_kind.empty() || test_.exclusive || is_told_its_size());
  }

  [[nodiscard]] bool tier_differs(const Need& need) const {
    return need.gpus.empty() || state_.devices[home_].is_software != state_.devices[need.gpus.front()].is_software;
  }
  [[nodiscard]] Bytes whole_of(DeviceId gpu) const {
    return state_.devices[gpu].shares_host_memory ? 0 : state_.pools[gpu].space();
  }

  // Leaves at least `count` of them.
  void drop_unsuitable(std::vector<DeviceId>& candidates, size_t count, bool is_new) const {
    const auto keep_if_enough = [&](auto passes) {
      if (static_cast<size_t>(std::ranges::count_if(candidates, passes)) >= count)
        std::erase_if(candidates, std::not_fn(passes));
    };
    // CUDA does not run on another vendor's card.
    if (habits_.is_sampled && home_ != kHost)
      keep_if_enough([&](DeviceId id) {
        return state_.devices[id].property("vendor") == state_.devices[home_].property("vendor");
      });
    // Of a test that may be large, a small card or one that an outsider fills would only cost a rerun.
    Bytes most = 0;
    for (const DeviceId id : candidates) most = std::max(most, state_.pools[id].space());
    if (is_new || job_.wants_room)
      keep_if_enough(
          [&](DeviceId id) { return state_.pools[id].space() >= (job_.wants_room ? most - most / 16 : most / 2); });
  }

  [[nodiscard]] std::vector<DeviceId> choose(const Need& need, const Room& free) const {
    if (auto own = own_choice(state_, job_, profile_); !own.empty()) return own;
    std::vector<DeviceId> candidates = gpus_for(state_, job_);
    if (need.sees_all && test_.exclusive) return candidates;
    // One that sees them all takes the first, unless it is known to do otherwise.
    if (need.sees_all && !need.gets_all)
      return {candidates.begin(),
              candidates.begin() + std::min<std::ptrdiff_t>(std::ssize(candidates), std::max(test_.gpus, 1))};
    const size_t count = need.gets_all ? candidates.size() : static_cast<size_t>(std::max(test_.gpus, 1));
    if (candidates.size() > count) drop_unsuitable(candidates, count, need.is_new);
    Room open = free;
    for (const DeviceId id : candidates)
      open.is_closed[id] = free.is_closed[id] || (need.is_new && has_enough_newcomers(state_, id));
    candidates = by_merit(state_, job_, open, std::move(candidates), [&](DeviceId id) {
      return std::max(bytes_on(id, 0), need.takes_whole_gpus ? whole_of(id) : 0);
    });
    candidates.resize(std::min(candidates.size(), count));
    return candidates;
  }

  // Tests size themselves by the card, so on one of another size its own figure counts if there is one.
  [[nodiscard]] const Profile& profile_on(DeviceId gpu) const {
    const Device& device = state_.devices[gpu];
    const auto own = std::ranges::find(job_.profiles, device.kind, &Profile::device_kind);
    const bool is_alike = std::abs(device.capacity() - state_.devices[home_].capacity()) < device.capacity() / 16;
    return is_alike || own == job_.profiles.end() || !own->gpu ? *profile_ : *own;
  }

  [[nodiscard]] Bytes bytes_on(DeviceId gpu, size_t place) const {
    const Bytes declared = test_.gpu_memory ? test_.gpu_memory->of(state_.devices[gpu].capacity()) : 0;
    Bytes bytes = declared;
    if (has_pool() && habits_.offered == 0) {
      bytes = gpu_need(*profile_, offer_to_pool(gpu));
    } else if (is_measured()) {
      const Profile& profile = profile_on(gpu);
      const std::vector<Bytes>& peaks = profile.habits.peaks;
      const Bytes peak = place < peaks.size()           ? peaks[place]
                         : place == 0 || test_.gpus > 1 ? profile.gpu.value_or(0)
                                                        : 0;
      bytes = std::max(peak > 0 ? gpu_need(profile, peak) : 0, is_told_its_size() ? declared : 0);
    } else if (declared == 0 && may_be_large() && !state_.devices[gpu].shares_host_memory) {
      // Where a probe would hold it, it gets no share yet: it may use none.
      bytes = std::max(newcomers_share(state_, gpu), is_told_its_size() ? state_.pools[gpu].space() / 4 : 0);
    }
    if (job_.had_usual_room) bytes = std::max(bytes, room_like_others(state_, gpu));
    return std::max(bytes, place == 0 || !job_.own_gpus.empty() ? job_.gpu_at_least : 0);
  }

  // A newcomer that its probe can hold needs no seat beside an exclusive test, which has reserved all the memory.
  [[nodiscard]] int seats_on(DeviceId gpu, const Need& need) const {
    const Pool& pool = state_.pools[gpu];
    if (test_.exclusive || job_.has_gpus_alone) return pool.seats;
    const bool can_be_held = need.bytes[gpu] == 0 && !is_only_watched(state_, gpu) && pool.seats == kManySeats &&
                             !state_.devices[gpu].shares_host_memory;
    return may_use_gpu() && !can_be_held ? 1 : 0;
  }

  // An equal part for each test that may run at once, but not so little that few pools could do with it.
  [[nodiscard]] Bytes offer_to_pool(DeviceId gpu) const {
    constexpr int kMostPools = 8;
    if (test_.gpu_memory) return test_.gpu_memory->of(state_.devices[gpu].capacity());
    if (habits_.offered > 0) return habits_.offered;
    const auto gpus = static_cast<int>(std::max<size_t>(gpus_for(state_, job_).size(), 1));
    const Bytes part = state_.pools[gpu].space() / std::clamp(state_.settings.jobs / gpus, 1, kMostPools);
    return std::max({part - part / 64 - gpu_need(*profile_, 0), part / 4, kMiB});
  }

  // A test that takes all that it is offered, and a context on top, must not be offered more each time.
  [[nodiscard]] Bytes offer_on(DeviceId gpu) const {
    if (test_.gpu_memory) return test_.gpu_memory->of(state_.devices[gpu].capacity());
    const Bytes most = std::max<Bytes>(state_.pools[gpu].space(), 0) / 10 * 9;
    const Bytes reserved = has_pool() ? offer_to_pool(gpu) : bytes_on(gpu, 0);
    if (job_.wants_room || reserved == 0) return most;
    return std::min({most, reserved, habits_.offered > 0 ? habits_.offered : most});
  }

  void reserve(Need& need, DeviceId gpu, Bytes bytes) const {
    if (state_.devices[gpu].shares_host_memory) {
      // Only a software device's memory is in the processes' resident size.
      const Bytes on_device = bytes > 0 ? host_need(is_measured() ? profile_->gpu.value_or(0) : bytes) : 0;
      Bytes& host = need.bytes[kHost];
      host = state_.devices[gpu].is_software ? std::max(host, on_device) : host + on_device;
    } else {
      need.bytes[gpu] = bytes;
    }
  }

  const State& state_;
  const Job& job_;
  const Test& test_;
  const Profile* profile_;
  const Habits& habits_;
  DeviceId home_ = kHost;  // of the kind that its profile was measured on
};

}  // namespace

Need need_of(const State& state, const Job& job, const Room& free) {
  const Test& test = *job.test;
  const int jobs = state.settings.jobs;
  Need need{.bytes = std::vector<Bytes>(state.pools.size()), .seats = std::vector<int>(state.pools.size())};
  need.unmet = unmet_by(state, job);
  if (test.disabled || !need.unmet.empty()) {
    need.seconds = 0;
    return need;
  }

  const Profile* profile = profile_for(job.profiles, state.devices);
  need.is_guess = profile == nullptr;
  const auto wants_the_machine = [](const Profile& one) { return one.habits.is_doubtful && one.device_kind.empty(); };
  const bool needs_quiet =
      (profile != nullptr && profile->habits.needs_quiet) || std::ranges::any_of(job.profiles, wants_the_machine);
  need.slots = job.alone || test.run_serial || needs_quiet ? jobs : std::clamp(test.processors, 1, jobs);
  if (profile != nullptr) {
    need.seconds = profile->seconds;
    need.bytes[kHost] = host_need(profile->host);
  } else {
    need.bytes[kHost] = test.host_memory ? test.host_memory->of(state.devices[kHost].bytes) : host_guess(state);
  }
  need.bytes[kHost] = std::max(need.bytes[kHost], job.host_at_least);
  if (state.devices.size() > 1) GpuNeed(state, job, profile).add_to(need, free);
  for (PoolId id = 0; id < state.pools.size(); ++id) {
    need.bytes[id] = std::min({need.bytes[id], state.pools[id].limit, state.pools[id].usable});
  }
  return need;
}

void improve_guess(State& state, Bytes host_peak) {
  state.new_host_needs += host_need(host_peak);
  ++state.new_tests_ended;
}

void correct_guesses(State& state) {
  for (auto& [id, lease] : state.leases) {
    watch_newcomer(state, id);
    if (!lease.host_is_guess || state.now < lease.start + kGuessLasts) continue;
    lease.host_is_guess = false;
    state.shrink(id, kHost, host_need(in_pool(lease.used, kHost)));
  }
}

}  // namespace testberth::plan
