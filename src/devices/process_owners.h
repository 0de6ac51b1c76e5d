#pragma once

#include <set>
#include <vector>

#include "devices/description.h"
#include "devices/occupant.h"

namespace testberth::devices {

// Works out whose the processes in a driver's list are. An id that is ours names its attempt. The host's id for a
// process in a container names nothing here, so such a process is known by when it comes and goes.
class ProcessOwners {
 public:
  // What the list has shown of one attempt.
  struct Holding {
    Bytes listed = 0;
    Bytes peak = 0;
    Bytes just_left = 0;     // what its processes had that left the list at this reading
    Bytes just_matched = 0;  // what a process had that left before it was known to be the attempt's
    bool has_process = false;
    bool had_process = false;
    bool is_uncertain = false;  // it may have had a process that it is not charged with, or the other way round
    bool is_pending = false;    // it has ended, and the next reading tells what it had
  };

  struct Sums {
    Bytes all = 0;
    Bytes unmatched = 0;
    Bytes outsiders = 0;
    Bytes just_came = 0;
    Bytes unmatched_just_left = 0;
  };

  explicit ProcessOwners(bool lists_ours) : own_ids_(lists_ours ? 1 : 0) {}

  void follow(const Reading& reading, const Occupants& occupants, bool has_peers, const FindOwner& find_owner);

  [[nodiscard]] const Holding& of(AttemptId attempt) const { return attempts_.at(attempt); }
  [[nodiscard]] const Sums& sums() const { return sums_; }
  [[nodiscard]] bool ids_are_ours() const { return own_ids_ > 0 && own_ids_ >= foreign_ids_; }
  [[nodiscard]] bool may_own_unmatched(AttemptId attempt) const;

 private:
  static constexpr AttemptId kStranger = ~AttemptId{0};

  struct Process {
    std::set<AttemptId> candidates;  // none: an outsider's
    std::set<AttemptId> witnesses;   // if it is known by its timing: all that were running when it came
    Bytes bytes = 0;
    Bytes peak = 0;
    bool is_ignored = false;

    [[nodiscard]] bool is_unmatched() const { return candidates.size() > 1; }
  };

  // A process leaves the list in the reading that follows its attempt's end, or in the one before.
  struct Departure {
    Process process;
    bool is_fresh = true;
    std::set<AttemptId> enders;

    [[nodiscard]] std::set<AttemptId> ended_candidates() const;
  };

  struct Tracked : Holding {
    bool has_ended = false;
  };

  void note_departures(const Reading& reading);
  void note_ends(const Occupants& occupants);
  void match_by_end(AttemptId id);
  void drop_old_departures();
  [[nodiscard]] bool may_have_stayed(AttemptId attempt) const;
  void note_arrivals(const Reading& reading, const Occupants& occupants, bool has_peers, const FindOwner& find_owner);
  Process identify(Owner owner, const Occupants& occupants, bool has_peers);
  [[nodiscard]] bool may_have_another(AttemptId attempt) const;
  void add_up(const Reading& reading);
  Tracked* owner_of(const Process& process);

  std::map<std::int64_t, Process> processes_;
  std::map<AttemptId, Tracked> attempts_;
  std::vector<Departure> departures_;
  Sums sums_;
  int own_ids_;
  int foreign_ids_ = 0;
};

}  // namespace testberth::devices
