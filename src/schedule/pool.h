#pragma once

#include <algorithm>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "model/event.h"

namespace testberth::schedule {

constexpr int kManyProcessSlots = 1 << 20;

// The memory of one device, and how much of it is not this run's to hand out.
struct Pool {
  Bytes usable = 0;  // its capacity, less headroom
  Bytes limit = 0;   // on what this run reserves
  int process_slots = kManyProcessSlots;
  PoolSeen seen;
  int ramp_width = 1;  // how many unmeasured tests may be starting there at once

  // The sums of other runs' leases. A live lease is one that is on its way to finishing.
  struct PeerShares {
    Bytes reserved = 0;
    Bytes used = 0;
    Bytes live = 0;
    Bytes under_our_limit = 0;  // of the runs that share it
    Bytes live_under_our_limit = 0;
    Bytes ancestors = 0;  // of the runs that this one is nested in
    Bytes passing = 0;    // seems unmanaged only because the ledger and the driver lag each other
    int process_slots = 0;
    bool is_taken = false;  // by an exclusive test
  };
  PeerShares peers;
  std::vector<std::pair<Seconds, Bytes>> recent_unmanaged;    // readings with their times, the least first
  Bytes least_unmanaged = std::numeric_limits<Bytes>::max();  // in this run

  struct UnmanagedWait {
    Seconds since;
    Bytes unmanaged;  // when it began
  };
  std::optional<UnmanagedWait> wait;

  struct Pause {
    Seconds next_check = 0;
    Seconds first_check = kNever;
  };
  std::optional<Pause> pause;  // of a device that was lost
  bool is_retired = false;

  // All that is not this run's: what other processes use, and what other runs have reserved beyond their use.
  [[nodiscard]] Bytes outside() const {
    return std::max(peers.reserved, seen.used_outside + peers.reserved - peers.used);
  }

  // The part of that which no run is going to give back: other programs', and that of leases which are not live.
  [[nodiscard]] Bytes unmanaged() const { return outside() - peers.live - peers.passing; }

  // What others leave of the pool: now, and once their live leases have ended.
  [[nodiscard]] Bytes usable_now() const { return usable - outside(); }
  [[nodiscard]] Bytes usable_after_peers() const { return usable - unmanaged(); }
  // The same within this run's limit, which is what it may hold in all.
  [[nodiscard]] Bytes limit_now() const { return std::min(limit - peers.under_our_limit, usable_now()); }
  [[nodiscard]] Bytes limit_after_peers() const {
    return std::min(limit - peers.under_our_limit + peers.live_under_our_limit, usable_after_peers());
  }

  // If only unmanaged memory keeps this run from holding `total`, begins or goes on with a wait for it to be freed.
  // False if there is nothing to wait for, or `patience` has run out.
  bool await_unmanaged(Bytes total, Seconds now, Seconds patience);

  // The wait starts over when clearly less is unmanaged than when it began.
  void renew_wait() {
    if (wait && unmanaged() < wait->unmanaged - usable / 64) wait.reset();
  }
};

}  // namespace testberth::schedule
