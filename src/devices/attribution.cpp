#include "devices/attribution.h"

#include <algorithm>
#include <utility>

namespace testberth::devices {
namespace {

// Less than this is a display's or the driver's own coming and going. A CUDA context alone takes over 100 MiB.
constexpr Bytes kNoise = 32 * kMiB;

bool is_expected(const Occupant& occupant) {
  return occupant.may_be_here && (occupant.expected > 0 || occupant.is_new);
}

// Those of `attempts` that pass, or all if none does.
void prefer(std::vector<AttemptId>& attempts, auto passes) {
  if (std::ranges::any_of(attempts, passes)) std::erase_if(attempts, std::not_fn(passes));
}

using Candidates = std::set<AttemptId>;
using Pairs = std::map<AttemptId, const Candidates*>;

// Finds the process an attempt, if need be by finding another for the process that has it.
bool pair_up(const Candidates* process, Pairs& pairs, Candidates& tried) {
  return std::ranges::any_of(*process, [&](AttemptId id) {
    if (!tried.insert(id).second || (pairs.contains(id) && !pair_up(pairs.at(id), pairs, tried))) return false;
    pairs[id] = process;
    return true;
  });
}

// How many of the processes can each have an attempt of their own.
size_t most_paired(const std::vector<const Candidates*>& processes, std::optional<AttemptId> without) {
  Pairs pairs;
  for (const Candidates* process : processes) {
    Candidates tried = without ? Candidates{*without} : Candidates();
    const auto free =
        std::ranges::find_if(*process, [&](AttemptId id) { return id != without && !pairs.contains(id); });
    if (free == process->end()) {
      pair_up(process, pairs, tried);
    } else {
      pairs[*free] = process;
    }
  }
  return pairs.size();
}

}  // namespace

std::map<AttemptId, Charge> Attribution::take(const Reading& reading, const Occupants& occupants, Bytes peers,
                                              const FindOwner& find_owner) {
  std::erase_if(tallies_, [&](const auto& entry) {
    if (occupants.contains(entry.first)) return false;
    // What never came back was an outsider's after all.
    if (entry.second.lingers && baseline_) *baseline_ += entry.second.share + entry.second.departed;
    is_blind_ &= !entry.second.lingers || entry.second.departed > 0;
    return true;
  });
  for (const auto& [id, occupant] : occupants) {
    Tally& tally = tallies_[id];
    tally.listed = tally.share = 0;
    tally.has_process = tally.lingers = false;
    tally.missed_reading |= !reading.problem.empty();
    if (!reading.used) tally.departed = 0;
  }
  ++readings_;
  follow_processes(reading, occupants, peers > 0, find_owner);
  if (reading.used) share_out_the_rest(*reading.used, occupants, peers);

  std::map<AttemptId, Charge> charges;
  for (const auto& [id, occupant] : occupants) {
    Tally& tally = tallies_[id];
    tally.lingers = occupant.has_ended && (tally.lingers || tally.has_process || tally.departed > 0);
    tally.peak = std::max(tally.peak, tally.listed);
    const bool has_own_figure = tally.matched_late > 0 || (tally.had_process && tally.peak > 0 && !tally.by_total);
    // A process that was matched by its timing, and outlives the attempt, may be an outsider's.
    const bool is_outlived = occupant.has_ended && tally.has_process && !ids_are_ours();
    const bool is_unclear = !occupant.is_probed && ((tally.was_shared && !has_own_figure) || tally.may_have_had_more ||
                                                    is_outlived || (occupant.may_be_here && is_hidden(tally, reading)));
    charges[id] = {.unprobed = std::max<Bytes>(tally.listed - occupant.probed.high, 0) + tally.share + tally.departed,
                   .peak = std::max(tally.peak, tally.matched_late),
                   .by_total = tally.by_total && tally.matched_late == 0,
                   .is_unclear = is_unclear,
                   .is_doubtful = is_unclear && tally.saw_excess,
                   .is_final = occupant.has_ended,
                   .lingers = tally.lingers};
  }
  return charges;
}

// With no total to fall back on, an empty list proves nothing until it has been seen to hold our processes.
bool Attribution::is_hidden(const Tally& tally, const Reading& reading) const {
  if (lists_ours_) return false;
  const bool has_figure = tally.peak > 0 || tally.matched_late > 0;
  return tally.missed_reading || (!reading.used && !has_figure && (tally.had_process || !ids_are_ours()));
}

void Attribution::follow_processes(const Reading& reading, const Occupants& occupants, bool has_peers,
                                   const FindOwner& find_owner) {
  std::erase_if(processes_, [&](const auto& entry) {
    const bool is_gone =
        std::ranges::find(reading.processes, entry.first, &ListedProcess::pid) == reading.processes.end();
    if (is_gone) note_departure(entry.second, occupants);
    return is_gone;
  });
  for (const auto& [id, occupant] : occupants) {
    if (occupant.has_ended && !std::exchange(tallies_[id].has_ended, true)) match_by_end(id);
  }
  std::erase_if(departures_, [&](const Departure& departure) {
    return departure.explained > 0.999 ||
           std::ranges::none_of(departure.process.candidates, [&](AttemptId id) { return occupants.contains(id); });
  });
  // Those that appear together are judged by what was known before any of them.
  std::map<std::int64_t, Process> appeared;
  for (const ListedProcess& listed : reading.processes) {
    if (listed.pid > 0 && !processes_.contains(listed.pid))
      appeared[listed.pid].candidates = identify(find_owner(listed.pid), occupants, has_peers);
  }
  processes_.merge(appeared);

  for (const ListedProcess& listed : reading.processes) {
    if (listed.pid <= 0) continue;
    Process& process = processes_[listed.pid];
    process.bytes = listed.bytes;
    process.peak = std::max({process.peak, listed.bytes, listed.peak});
    if (process.candidates.size() != 1 || !occupants.contains(*process.candidates.begin())) continue;
    Tally& tally = tallies_[*process.candidates.begin()];
    tally.listed += process.bytes;
    tally.peak = std::max(tally.peak, process.peak);
    tally.has_process = tally.had_process = true;
    is_blind_ &= process.bytes == 0;
  }
}

// The host's id for a process may by chance be that of another process here, so one match proves little.
std::set<AttemptId> Attribution::identify(Owner owner, const Occupants& occupants, bool has_peers) {
  constexpr int kProofOfForeignIds = 3;
  if (owner.attempt && (own_ids_ > 0 || foreign_ids_ < kProofOfForeignIds)) {
    ++own_ids_;
    return {*owner.attempt};
  }
  if (owner.exists && foreign_ids_ == 0) ++own_ids_;
  if (ids_are_ours()) return {};
  ++foreign_ids_;
  std::vector<AttemptId> candidates;
  for (const auto& [id, occupant] : occupants) {
    if (occupant.may_be_here && !occupant.has_ended) candidates.push_back(id);
  }
  prefer(candidates, [&](AttemptId id) { return is_expected(occupants.at(id)) || occupants.at(id).is_probed; });
  prefer(candidates, [this](AttemptId id) { return may_have_another(id); });
  if (has_peers && !candidates.empty()) candidates.push_back(kStranger);
  return {candidates.begin(), candidates.end()};
}

// False if the processes so far, one for each attempt, cannot be explained as well without this attempt.
bool Attribution::may_have_another(AttemptId attempt) const {
  std::vector<const Candidates*> all;
  all.reserve(processes_.size());
  for (const auto& [pid, process] : processes_) all.push_back(&process.candidates);
  return most_paired(all, attempt) == most_paired(all, std::nullopt);
}

void Attribution::note_departure(const Process& process, const Occupants& occupants) {
  if (process.is_unmatched()) {
    departures_.push_back({process, readings_});
    departed_unmatched_ += process.bytes;
  } else if (!process.candidates.empty() && occupants.contains(*process.candidates.begin())) {
    tallies_[*process.candidates.begin()].departed += process.bytes;
  }
}

// A process that was not matched when it came is the attempt's if it has just left and no other can be. It may leave a
// reading before its attempt is known to have ended, so others that left count against a match until they are
// explained.
void Attribution::match_by_end(AttemptId attempt) {
  Tally& tally = tallies_[attempt];
  std::vector<Departure*> possible;
  for (Departure& departure : departures_) {
    if (departure.process.candidates.contains(attempt)) possible.push_back(&departure);
  }
  for (Departure* departure : possible) departure->explained += 1.0 / static_cast<double>(possible.size());
  if (possible.size() == 1 && !tally.had_process && readings_ - possible.front()->reading <= 1) {
    tally.matched_late = possible.front()->process.peak;
    tally.departed = std::min(possible.front()->process.bytes, departed_unmatched_);
    departed_unmatched_ -= tally.departed;
  } else if (!possible.empty()) {
    tally.may_have_had_more = true;
    if (possible.size() == 1) possible.front()->explained = 0;
  }
  if (!tally.had_process && possible.empty()) return;  // its process may be slow to leave the list
  for (auto& [pid, process] : processes_) {
    if (process.is_unmatched() && !(process.candidates.size() == 2 && process.candidates.contains(kStranger)))
      process.candidates.erase(attempt);
  }
}

// A driver may drop a process from its list before it has taken the memory back. Returns how much of that is left.
// The memory of probed tests may be in the list or not, so it must show either way.
Bytes Attribution::still_departing(Bytes unlisted, Bytes probed) {
  const Bytes most = std::min(unlisted - unlisted_, unlisted - probed - unlisted_and_unprobed_);
  Bytes total = 0;
  const auto keep = [&](Bytes& departed) {
    departed = std::min(departed, most - total);
    if (departed < kNoise) departed = 0;
    total += departed;
  };
  for (auto& [id, tally] : tallies_) keep(tally.departed);
  keep(departed_unmatched_);
  unlisted_ = unlisted - total;
  unlisted_and_unprobed_ = unlisted_ - probed;
  return total;
}

// The attempts that may hold memory which no matched process accounts for.
std::vector<AttemptId> Attribution::suspects(const Occupants& occupants) const {
  std::vector<AttemptId> found;
  for (const auto& [id, occupant] : occupants) {
    const Tally& tally = tallies_.at(id);
    const bool is_there = tally.has_process || tally.by_total;
    if (!occupant.is_probed && (ids_are_ours() ? is_there : occupant.may_be_here)) found.push_back(id);
  }
  // One that was just matched by its end has left.
  std::erase_if(found, [this](AttemptId id) { return tallies_.at(id).matched_late > 0; });
  prefer(found, [&](AttemptId id) { return is_expected(occupants.at(id)); });
  prefer(found, [this](AttemptId id) { return tallies_.at(id).listed == 0; });
  return found;
}

void Attribution::share_out_the_rest(Bytes total, const Occupants& occupants, Bytes peers) {
  UseRange rest{total, total};
  bool has_unmatched = false;
  Bytes listed = 0;
  Bytes probed = 0;
  for (const auto& [pid, process] : processes_) {
    has_unmatched |= process.is_unmatched();
    listed += process.bytes;
    if (!process.is_unmatched()) rest = {rest.low - process.bytes, rest.high - process.bytes};
  }
  for (const auto& [id, occupant] : occupants) {
    probed += occupant.probed.low;
    if (tallies_[id].listed == 0) rest = {rest.low - occupant.probed.high, rest.high - occupant.probed.low};
  }
  const Bytes departing = still_departing(total - listed, probed);
  rest = {rest.low - departing, rest.high - departing};
  if (rest.high < 0) return;  // MPS lists its clients' memory under its server too

  // Where the driver lists them, other runs' processes are accounted for already.
  if (ids_are_ours() && !is_blind_) peers = 0;
  const std::vector<AttemptId> sharers = suspects(occupants);
  const Bytes before = baseline_.value_or(std::max<Bytes>(rest.high - peers, 0));
  baseline_ = std::min(before, rest.high);
  if (sharers.empty() && peers == 0 && !has_unmatched) baseline_ = std::max(*baseline_, rest.low);
  for (const AttemptId id : sharers) {
    // An outsider has left, and there is no telling when.
    if (tallies_[id].by_total && *baseline_ < before - kNoise) tallies_[id].was_shared = tallies_[id].saw_excess = true;
  }

  const Bytes surplus = rest.low - *baseline_;
  if (surplus < kNoise || sharers.empty()) return;
  is_blind_ |= !has_unmatched && tallies_[sharers.front()].listed == 0;
  if (sharers.size() > 1 || peers > 0) return share_among(sharers, surplus, occupants, peers);
  Tally& tally = tallies_[sharers.front()];
  tally.share = surplus;
  tally.peak = std::max(tally.peak, std::max(tally.listed, occupants.at(sharers.front()).probed.low) + surplus);
  tally.by_total = tally.lingers = true;
}

// Each is taken to have its part of what they reserved. What is beyond that is the newcomers', or else an outsider's.
void Attribution::share_among(const std::vector<AttemptId>& sharers, Bytes surplus, const Occupants& occupants,
                              Bytes peers) {
  const auto unfilled = [&](AttemptId id) {
    return occupants.at(id).is_new ? 0 : std::max<Bytes>(occupants.at(id).expected - tallies_[id].listed, 0);
  };
  Bytes foreseen = peers;
  Bytes foreseen_alive = peers;
  Bytes newcomers = 0;
  for (const AttemptId id : sharers) {
    foreseen += unfilled(id);
    foreseen_alive += occupants.at(id).has_ended ? 0 : unfilled(id);
    newcomers += occupants.at(id).is_new && !occupants.at(id).has_ended ? 1 : 0;
  }
  const Bytes excess = std::max<Bytes>(surplus - foreseen, 0);
  const double filled = static_cast<double>(surplus - excess) / static_cast<double>(std::max<Bytes>(foreseen, 1));
  for (const AttemptId id : sharers) {
    Tally& tally = tallies_[id];
    const bool takes_excess = occupants.at(id).is_new && !occupants.at(id).has_ended;
    tally.share = takes_excess ? excess / newcomers : static_cast<Bytes>(filled * static_cast<double>(unfilled(id)));
    // One that is listed has a figure of its own, whatever else is on the device.
    tally.was_shared |= tally.listed == 0;
    tally.saw_excess |= excess > kNoise;
    tally.lingers = tally.listed == 0 && newcomers == 0 && surplus > foreseen_alive + kNoise;
  }
}

}  // namespace testberth::devices
