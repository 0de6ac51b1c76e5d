#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "model/peer.h"
#include "schedule/capacity.h"
#include "schedule/settings.h"

namespace testberth::schedule {

// A lease of another run's, or its queue claim, with how it stands to this run.
struct PeerLease : PublishedLease {
  std::string title;           // "name (whose run)"
  bool is_live = false;        // it is on its way to finishing
  bool is_stopped = false;     // its run's heartbeat has ceased
  bool shares_limit = false;   // it counts toward this run's limit
  bool is_ancestor = false;    // this run was started under it
  bool is_descendant = false;  // its run was started under a lease of ours
  Seconds quiet_since = 0;     // when we first saw that it is not live
};

// The other runs on the machine.
class Peers {
 public:
  using OwnLeases = std::function<std::vector<PublishedLease>()>;

  explicit Peers(Settings settings) : settings_(std::move(settings)) {}

  void see(std::vector<Peer> runs) { runs_ = std::move(runs); }
  [[nodiscard]] const std::vector<Peer>& runs() const { return runs_; }

  // Brings leases() up to date with what was last seen, and tells each pool their sums.
  void charge_to(Capacity& capacity, Seconds now, const OwnLeases& own_leases);
  [[nodiscard]] const std::vector<PeerLease>& leases() const { return leases_; }

  // If this run is nested in another, when its outermost ancestor was born.
  [[nodiscard]] std::optional<Seconds> inherited_birth() const { return inherited_birth_; }

  // Tells each running attempt which tests of other runs are beside it.
  void note_as_neighbours(Capacity& capacity) const;

 private:
  void mark_ancestors();
  void discount_nesting(const Capacity& capacity, const OwnLeases& own_leases);

  Settings settings_;
  std::vector<Peer> runs_;
  std::vector<PeerLease> leases_;
  Seconds last_seen_ = -kNever;
  std::optional<Seconds> inherited_birth_;
};

}  // namespace testberth::schedule
