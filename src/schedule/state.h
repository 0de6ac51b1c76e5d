// What the planner knows, and the arithmetic of room that all of its rules share.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "model/event.h"
#include "model/peer.h"

namespace testberth::schedule {

struct Settings {
  int jobs = 1;
  Seconds hold_limit = 30;
  bool stop_on_failure = false;
  bool orders_by_cost_only = false;
  int per_gpu = 0;       // 0: any number
  int shared_cores = 0;  // 0: they are not shared
  bool on_each_gpu = false;
  bool tries_barriers = false;

  // Its place among the machine's runs.
  std::string run;
  std::string parent;  // the lease that it was started under
  std::string family;
  std::string tree;   // within which a RESOURCE_LOCK holds
  Seconds epoch = 0;  // the machine's clock at its start

  bool allows_reruns = true;
};

constexpr int kManyProcessSlots = 1 << 20;

struct Pool {
  Bytes usable = 0;  // its capacity, less headroom
  Bytes limit = 0;
  int process_slots = kManyProcessSlots;  // how many tests may be there at once
  PoolSeen seen;
  int ramp_width = 1;

  // A wait for outsiders to free memory. It starts over only when they hold less than ever.
  struct UnmanagedWait {
    Seconds since;
    Bytes unmanaged;
  };
  std::optional<UnmanagedWait> wait;

  // What other runs hold. A live lease is one that is on its way to finishing; any other counts as an outsider.
  struct Peers {
    Bytes reserved = 0;
    Bytes used = 0;
    Bytes live = 0;
    Bytes under_our_limit = 0;  // who share our limit
    Bytes live_under_our_limit = 0;
    Bytes ancestors = 0;
    Bytes passing = 0;  // of what seems to be outsiders', what came only just now
    int process_slots = 0;
    bool is_taken = false;  // by an exclusive test
  };
  Peers peers;
  std::vector<std::pair<Seconds, Bytes>> recent_unmanaged;    // the least first
  Bytes least_unmanaged = std::numeric_limits<Bytes>::max();  // in this run

  struct Pause {
    Seconds next_check = 0;
    Seconds first_check = kNever;
  };
  std::optional<Pause> pause;  // of a device that was lost
  bool is_retired = false;

  // What others use, and what other runs have reserved and do not use yet.
  [[nodiscard]] Bytes outside() const {
    return std::max(peers.reserved, seen.used_outside + peers.reserved - peers.used);
  }
  [[nodiscard]] Bytes unmanaged() const { return outside() - peers.live - peers.passing; }

  // What this run may hold in all: now, and once the live leases of others have ended.
  [[nodiscard]] Bytes limit_now() const { return std::min(limit - peers.under_our_limit, usable - outside()); }
  [[nodiscard]] Bytes limit_after_peers() const {
    return std::min(limit - peers.under_our_limit + peers.live_under_our_limit, usable - unmanaged());
  }
};

// What a test asks for before it starts.
struct Demand {
  std::vector<Bytes> bytes;        // by pool
  std::vector<int> process_slots;  // likewise
  int slots = 1;
  Seconds seconds = kNever;  // kNever: not known
  bool is_guess = false;     // nothing is known of the test

  std::vector<DeviceId> gpus;  // these as in Start
  bool sees_all = false;
  bool gets_all = false;
  bool is_new = false;
  Bytes offered = 0;
  std::string unmet;

  bool is_unmeasured = false;  // see newcomers.h
  bool takes_whole_gpus = false;

  [[nodiscard]] bool may_use(PoolId pool) const {
    return in_pool(bytes, pool) > 0 ||
           (pool != kHost && is_new && (sees_all || std::ranges::find(gpus, pool) != gpus.end()));
  }

  // Also of a device that has no pool of its own.
  [[nodiscard]] bool may_open(DeviceId gpu) const {
    return may_use(gpu) || (gpu < process_slots.size() && process_slots[gpu] > 0);
  }
};

// See trials.h.
struct DiagnosticReruns {
  enum class Stage { kEachGpu, kWithBarriers, kWithoutAgain };

  Stage stage = Stage::kEachGpu;
  std::vector<DeviceId> untried;
  std::optional<AttemptId> first_pass;
  std::optional<AttemptId> first_failure;
  std::vector<DeviceId> failed_on;  // if barriers could make a difference there
  bool did_its_work = false;        // on some device it was neither skipped nor short of one
};

struct Task {
  const Test* test = nullptr;
  std::vector<Profile> profiles;
  std::vector<TestId> dependants;
  size_t waits_for = 0;
  std::ptrdiff_t rank = 0;               // in the queue, lowest first
  std::optional<AttemptId> age;          // its first attempt: lower is older, however often it is queued again
  std::optional<Seconds> born;           // when that was, or when it got in line for it
  std::optional<Seconds> waiting_since;  // for other runs
  std::optional<DiagnosticReruns> diagnostics;
  Bytes host_at_least = 0;  // what evictions have taught
  Bytes gpu_at_least = 0;
  std::vector<DeviceId> qualified_gpus;  // if it has requirements
  std::vector<DeviceId> pinned_gpus;     // it took these when it was given others
  DeviceId preferred_gpu = kHost;        // by the searched order
  std::optional<Seconds> window_end;     // when it expected room, once it was first in line and had none
  int evictions = 0;
  int repeats = 0;
  bool alone = false;
  bool has_gpus_alone = false;  // no other test may open them, while the CPUs are shared as ever
  bool had_usual_room = false;  // see gets_room_like_others()
  bool gets_all = false;        // GPUs
  bool wants_room = false;      // all of the roomiest GPU
  bool wants_machine = false;   // to itself, if other runs leave it soon
  bool was_void = false;        // its last attempt was, so this one is its rerun
  bool runs_whole = false;      // of a case: see batches.h
  bool done = false;
  bool failed = false;

  [[nodiscard]] bool hunts_flake() const {
    return test->repeat && test->repeat->mode == RepeatMode::kUntilFail && test->repeat->times > 1;
  }
};

// See exposure.h.
struct Exposure {
  struct InPool {
    Bytes passing = 0;  // these two as in Pressure
    Bytes all_others = 0;
    bool was_shared = false;
  };
  struct Wait {
    Seconds seconds = 0;
    Seconds last = -kNever;  // the last moment of it
    bool goes_on = false;

    void note(Seconds now, bool waits) {
      if (goes_on) seconds += now - last;
      if (goes_on || waits) last = now;
      goes_on = waits;
    }
  };

  std::vector<InPool> pools;
  Wait held;
  Wait server_held;
  bool died_while_held = false;  // one of its processes did
  bool had_neighbours = false;
  bool touched_gpu = false;

  [[nodiscard]] InPool in(PoolId pool) const { return pool < pools.size() ? pools[pool] : InPool(); }
};

// A running attempt, or what an ended one left running.
struct Lease {
  struct Request {
    Bytes wanted = 0;
    bool can_never_fit = false;
    Seconds since = 0;
    bool announced = false;               // by a Hold
    std::optional<Seconds> jammed_since;  // until another run evicts
  };

  TestId test = 0;
  Demand demand;
  Seconds start = 0;
  std::vector<Bytes> reserved;  // by pool
  std::vector<Bytes> used;
  std::map<PoolId, Request> requests;
  std::vector<ResourceGroup> resources;
  std::vector<TestId> companions;
  std::optional<StopReason> stop;
  bool launched = false;
  bool is_background = false;
  bool last_resort = false;  // it started without room, since nothing else could
  bool host_is_guess = false;
  bool has_gpu_open = false;
  bool is_unprobed = false;
  bool may_open_gpu = false;
  bool is_unseen = false;  // a newcomer that has not shown yet what it takes
  bool share_was_cut = false;
  Bytes first_peak = 0;  // a newcomer's, so far
  Seconds first_use = 0;
  std::set<std::string> peer_neighbours;
  std::optional<Seconds> idle_since;
  bool has_failed = false;  // by what it has printed
  bool is_whole = false;
  Exposure exposure;

  [[nodiscard]] Bytes claim(PoolId pool) const { return std::max(in_pool(reserved, pool), in_pool(used, pool)); }
  [[nodiscard]] int process_slots_on(PoolId pool) const {
    return is_background || pool >= demand.process_slots.size() ? 0 : demand.process_slots[pool];
  }
};

// A stake of another run's.
struct PeerLease : PublishedLease {
  std::string title;
  bool is_live = false;
  bool is_stopped = false;
  bool shares_limit = false;
  bool is_ancestor = false;
  bool is_descendant = false;
  Seconds quiet_since = 0;  // when we first saw that it is not live
};

// What is free, by pool.
struct FreeCapacity {
  std::vector<Bytes> bytes;
  std::vector<int> process_slots;
  std::vector<int> attempts;    // attempts that use the pool, or may
  std::vector<bool> is_closed;  // a request is held there, or it is paused
  int slots = 0;

  [[nodiscard]] bool covers(const Demand& demand) const;
  void take(const Demand& demand);
  void take_back(const Lease& lease);
};

struct State {
  Settings settings;
  Seconds now = 0;
  std::vector<Device> devices;
  std::vector<Pool> pools;           // one for each device; that of a device which shares host memory stays empty
  std::vector<DeviceId> usual_gpus;  // for a test with no requirements
  bool may_have_unseen_gpus = false;
  std::vector<Task> tasks;
  std::set<std::pair<std::ptrdiff_t, TestId>> queue;  // by rank: the jobs that wait for no other
  std::map<AttemptId, Lease> leases;
  std::set<std::string> locks;
  std::vector<Action> actions;  // of the step under way
  AttemptId next_attempt = 0;
  size_t unfinished = 0;
  int slots_in_use = 0;
  bool order_was_searched = false;
  bool halted = false;  // only cleanups start any more
  int interrupts = 0;
  int running = 0;
  int most_running = 0;
  std::optional<ResourceSpec> resources;
  ResourceSpec free_resources;
  Seconds last_end = 0;
  std::vector<TestId> ended_servers;  // the tests, other than setups, whose leftovers were ended to make room

  std::vector<Peer> peers;
  std::vector<PeerLease> peer_leases;
  Seconds last_peer_seen = -kNever;
  std::optional<Seconds> inherited_birth;  // if it is nested

  // The first test that other runs keep from starting.
  struct QueueClaim {
    PublishedLease published;
    TestId test = 0;
  };
  std::optional<QueueClaim> queue_claim;

  // Of the tests that this run met for the first time.
  Bytes new_host_needs = 0;
  int new_tests_ended = 0;
  Bytes new_gpu_peaks = 0;
  int new_gpu_users = 0;
  Bytes largest_new_gpu_peak = 0;
  bool met_unprobed_test = false;

  [[nodiscard]] Bytes claimed(PoolId pool) const;
  [[nodiscard]] Bytes room(PoolId pool) const { return pools[pool].limit_now() - claimed(pool); }
  [[nodiscard]] FreeCapacity unclaimed() const;
  [[nodiscard]] bool is_stopping_any() const;
  [[nodiscard]] const Test& test_of(const Lease& lease) const { return *tasks[lease.test].test; }

  [[nodiscard]] bool may_restart(const Test& test) const { return settings.allows_reruns && test.restartable; }
  // To start one again that has failed could hide a bug.
  [[nodiscard]] bool is_evictable(const Lease& lease) const {
    return !lease.is_background && !lease.has_failed && test_of(lease).fixtures_setup.empty() &&
           may_restart(test_of(lease));
  }

  // Whether `total` for this run is kept out of the pool by others only, and they may yet leave.
  bool await_unmanaged(PoolId id, Bytes total);

  void enqueue(TestId test) { queue.emplace(tasks[test].rank, test); }
  void finish(TestId test, bool failed);
  void stop(AttemptId attempt, StopReason reason);
  void shrink(AttemptId attempt, PoolId pool, Bytes reserved);
};

}  // namespace testberth::schedule
