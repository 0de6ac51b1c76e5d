#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "core/event.h"
#include "devices/description.h"

namespace testberth::devices {

// An attempt, as the watch over one device needs to know it.
struct Occupant {
  bool may_be_here = false;  // it can see the device
  Bytes expected = 0;        // what it has reserved there
  bool is_new = false;       // what it takes of a GPU is not known
  UseRange probed;
  bool is_probed = false;  // a probe counts all that it takes
  bool has_ended = false;  // its last process was gone before the reading was asked for
};
using Occupants = std::map<AttemptId, Occupant>;

// What one reading says of one attempt.
struct Charge {
  Bytes unprobed = 0;  // what it has now, beyond what its probe counts
  Bytes peak = 0;      // of all that it had
  bool by_total = false;
  bool is_unclear = false;   // others were there too, or the driver did not tell: the peak is not its own
  bool is_doubtful = false;  // and together they took more than they had reserved
  bool is_final = false;     // it has ended
  bool lingers = false;      // and its memory is not back yet
};

// Whose a process id is, as far as our /proc shows.
struct Owner {
  bool exists = false;
  std::optional<AttemptId> attempt;
};

// Works out which attempt has how much of one device, from whatever the driver tells. In a container its list may hold
// the host's ids, zeros or nothing. So a process is known by its id if that is ours, else by when it comes and goes,
// and what no process accounts for is charged to an attempt that has the device to itself.
class Attribution {
 public:
  using FindOwner = std::function<Owner(std::int64_t pid)>;

  // `lists_ours`: the ids are known to be ours, and to include each of ours that has the device open.
  explicit Attribution(bool lists_ours = false) : lists_ours_(lists_ours), own_ids_(lists_ours ? 1 : 0) {}

  // `peers`: what other runs have reserved there.
  std::map<AttemptId, Charge> take(const Reading& reading, const Occupants& occupants, Bytes peers,
                                   const FindOwner& find_owner);

  // Tests were seen to take memory that no process was listed with.
  [[nodiscard]] bool is_blind() const { return is_blind_; }

 private:
  static constexpr AttemptId kStranger = ~AttemptId{0};

  struct Process {
    std::set<AttemptId> candidates;  // none: an outsider's
    Bytes bytes = 0;
    Bytes peak = 0;

    [[nodiscard]] bool is_unmatched() const { return candidates.size() > 1; }
  };

  struct Departure {
    Process process;
    std::int64_t reading = 0;  // the first without it
    double explained = 0;      // by attempts that have ended, each of which had one of several
  };

  struct Tally {
    Bytes listed = 0;
    bool has_process = false;
    Bytes share = 0;
    Bytes peak = 0;
    Bytes matched_late = 0;
    Bytes departed = 0;  // what its processes had when they left the list, as far as the total still shows it
    bool had_process = false;
    bool may_have_had_more = false;
    bool missed_reading = false;
    bool has_ended = false;
    bool by_total = false;
    bool was_shared = false;
    bool saw_excess = false;
    bool lingers = false;
  };

  void follow_processes(const Reading& reading, const Occupants& occupants, bool has_peers,
                        const FindOwner& find_owner);
  std::set<AttemptId> identify(Owner owner, const Occupants& occupants, bool has_peers);
  [[nodiscard]] bool may_have_another(AttemptId attempt) const;
  void note_departure(const Process& process, const Occupants& occupants);
  void match_by_end(AttemptId attempt);
  Bytes still_departing(Bytes unlisted, Bytes probed);
  [[nodiscard]] bool is_hidden(const Tally& tally, const Reading& reading) const;
  [[nodiscard]] std::vector<AttemptId> suspects(const Occupants& occupants) const;
  void share_out_the_rest(Bytes total, const Occupants& occupants, Bytes peers);
  void share_among(const std::vector<AttemptId>& sharers, Bytes surplus, const Occupants& occupants, Bytes peers);
  [[nodiscard]] bool ids_are_ours() const { return own_ids_ > 0 && own_ids_ >= foreign_ids_; }

  std::map<std::int64_t, Process> processes_;
  std::map<AttemptId, Tally> tallies_;
  std::optional<Bytes> baseline_;  // what neither a listed process nor a test accounts for
  Bytes unlisted_ = 0;             // of the last total, what was in no list and had not just left one
  Bytes unlisted_and_unprobed_ = 0;
  std::vector<Departure> departures_;  // of unmatched processes
  Bytes departed_unmatched_ = 0;
  std::int64_t readings_ = 0;
  bool lists_ours_;
  int own_ids_;
  int foreign_ids_ = 0;
  bool is_blind_ = false;
};

}  // namespace testberth::devices
