#pragma once

#include <map>
#include <optional>
#include <vector>

#include "devices/hidden_memory.h"
#include "devices/process_owners.h"

namespace testberth::devices {

// What one reading says of one attempt.
struct Charge {
  Bytes unprobed = 0;      // what it has now, beyond what its probe counts
  Bytes peak = 0;          // of all that it had
  Bytes driver_share = 0;  // the most that it was listed with beyond what its probe counted
  bool by_total = false;
  bool is_unclear = false;  // the peak may not be its own, or not all of that
  Bytes estimate = 0;       // then, what is better to pack by than nothing
  bool needs_solo_measurement =
      false;              // and it may have taken more than it had reserved, in a way that shows only alone
  bool is_final = false;  // it has ended
  bool lingers = false;   // and its memory is not back yet
};

// Works out which attempt has how much of one device, from the driver's total and its list of processes. That list
//   - has our ids, or the host's, or one of our ancestors' for a whole sandbox, or is empty;
//   - has every process, or only those of our container;
//   - has sizes without managed memory, or none.
// Only what it shows tells which is the case. An attempt that is listed with a size has that figure, unless memory
// outside the list behaves as its own would. One that is not listed has what the total gained, if it was alone.
class Attribution {
 public:
  struct Known {
    bool lists_ours = false;  // the ids are ours, and include each of ours that has the device open
    bool is_in_container = false;
  };

  explicit Attribution(Known known) : known_(known), owners_(known.lists_ours) {}

  // `peers`: what other runs have reserved there.
  std::map<AttemptId, Charge> take(const Reading& reading, const Occupants& occupants, Bytes peers,
                                   const FindOwner& find_owner);

  // Tests were seen to take memory that no process was listed with.
  [[nodiscard]] bool is_blind() const { return is_blind_; }

 private:
  struct Tally {
    HiddenMemory hidden;
    Bytes share = 0;  // of what no matched process accounts for
    Bytes peak_by_total = 0;
    Bytes driver_share = 0;
    Bytes departed = 0;       // what its processes had when they left the list, as far as the total still shows it
    Bytes peers = 0;          // the most that other runs may have had outside the list
    Bytes most_unfilled = 0;  // of the reservations of those that were listed with it
    Bytes freed = 0;          // its part of what the total lost as it ended
    int readings_outlived = 0;
    bool had_company = false;
    bool missed_reading = false;
    bool was_shared = false;
    bool saw_excess = false;
    bool has_ended = false;
    bool lingers = false;
  };

  void forget_those_gone(const Occupants& occupants);
  [[nodiscard]] Charge charge_of(AttemptId id, const Occupant& occupant, const Reading& reading) const;
  void weigh_hidden_memory(Charge& charge, const Tally& tally) const;
  [[nodiscard]] bool is_out_of_sight(AttemptId id, const Reading& reading) const;
  void follow_total(Bytes total, const Occupants& occupants, Bytes peers);
  void share_fall(Bytes total, const Occupants& occupants);
  Bytes still_departing(Bytes unlisted, Bytes probed);
  void follow_hidden_memory(UseRange unlisted, const Occupants& occupants, Bytes peers);
  [[nodiscard]] std::vector<AttemptId> suspects(const Occupants& occupants) const;
  void share_out(UseRange rest, const Occupants& occupants, Bytes peers);
  void share_among(const std::vector<AttemptId>& sharers, Bytes surplus, const Occupants& occupants, Bytes peers);

  Known known_;
  ProcessOwners owners_;
  std::map<AttemptId, Tally> tallies_;
  std::optional<Bytes> baseline_;  // what neither a listed process nor a test accounts for
  Bytes unlisted_ = 0;             // of the last total, what was in no list and had not just left one
  Bytes unlisted_and_unprobed_ = 0;
  Bytes departed_unmatched_ = 0;
  std::optional<UseRange> last_hidden_;  // what neither the list nor a probe accounted for
  Bytes last_rest_ = 0;
  Bytes last_total_ = 0;
  Bytes last_fall_ = 0;  // of the total, that no attempt's end accounts for
  bool is_blind_ = false;
  bool has_hidden_outsiders_ = false;
};

}  // namespace testberth::devices
