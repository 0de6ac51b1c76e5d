#include "devices/process_owners.h"

#include <algorithm>
#include <utility>

namespace testberth::devices {
namespace {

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

void ProcessOwners::follow(const Reading& reading, const Occupants& occupants, bool has_peers,
                           const FindOwner& find_owner) {
  std::erase_if(attempts_, [&](const auto& entry) { return !occupants.contains(entry.first); });
  for (const auto& [id, occupant] : occupants) {
    Tracked& attempt = attempts_[id];
    attempt.listed = attempt.just_left = attempt.just_matched = 0;
    attempt.has_process = false;
  }
  sums_ = {};
  note_departures(reading);
  note_ends(occupants);
  drop_old_departures();
  note_arrivals(reading, occupants, has_peers, find_owner);
  add_up(reading);
}

bool ProcessOwners::may_own_unmatched(AttemptId attempt) const {
  return std::ranges::any_of(processes_, [attempt](const auto& entry) {
    return entry.second.is_unmatched() && entry.second.candidates.contains(attempt);
  });
}

ProcessOwners::Tracked* ProcessOwners::owner_of(const Process& process) {
  const auto owner = process.candidates.size() == 1 ? attempts_.find(*process.candidates.begin()) : attempts_.end();
  return owner == attempts_.end() ? nullptr : &owner->second;
}

void ProcessOwners::note_departures(const Reading& reading) {
  std::erase_if(processes_, [&](const auto& entry) {
    const auto& [pid, process] = entry;
    if (std::ranges::find(reading.processes, pid, &ListedProcess::pid) != reading.processes.end()) return false;
    Tracked* owner = owner_of(process);
    if (owner != nullptr) owner->just_left += process.bytes;
    if (process.is_unmatched()) sums_.unmatched_just_left += process.bytes;
    // One that was slow to leave has kept its attempt waiting.
    if (!process.witnesses.empty() && (owner == nullptr || !owner->has_ended)) departures_.push_back({process});
    return true;
  });
}

std::set<AttemptId> ProcessOwners::Departure::ended_candidates() const {
  std::set<AttemptId> both;
  std::ranges::set_intersection(enders, process.candidates, std::inserter(both, both.end()));
  return both;
}

void ProcessOwners::note_ends(const Occupants& occupants) {
  for (auto& [id, attempt] : attempts_) {
    if (!occupants.at(id).has_ended || std::exchange(attempt.has_ended, true)) continue;
    attempt.is_pending = true;
    for (Departure& departure : departures_) {
      if (departure.process.witnesses.contains(id)) departure.enders.insert(id);
    }
  }
  const auto is_running = [this](AttemptId id) { return attempts_.contains(id) && !attempts_.at(id).has_ended; };
  for (auto& entry : attempts_) {
    const auto may_get_rival = [&](const Departure& departure) {
      return departure.is_fresh && departure.enders.contains(entry.first) &&
             std::ranges::any_of(departure.process.candidates, is_running);
    };
    if (!entry.second.is_pending || std::ranges::any_of(departures_, may_get_rival)) continue;
    entry.second.is_pending = false;
    match_by_end(entry.first);
  }
}

// A process that was not matched when it came is the attempt's if the two went together, and nothing else did.
void ProcessOwners::match_by_end(AttemptId id) {
  Tracked& attempt = attempts_.at(id);
  std::vector<const Departure*> possible;
  for (const Departure& departure : departures_) {
    if (!departure.enders.contains(id)) continue;
    const std::set<AttemptId> ended = departure.ended_candidates();
    attempt.is_uncertain |= ended.empty();
    if (departure.process.is_unmatched() && ended.contains(id)) possible.push_back(&departure);
  }
  if (possible.size() == 1 && possible.front()->ended_candidates().size() == 1 && !attempt.had_process) {
    attempt.peak = possible.front()->process.peak;
    attempt.just_matched = possible.front()->process.bytes;
    attempt.had_process = true;
  } else {
    attempt.is_uncertain |= !possible.empty();
  }
  if (!attempt.had_process && possible.empty()) return;  // its process may be slow to leave the list
  for (auto& [pid, process] : processes_) {
    if (process.is_unmatched() && !(process.candidates.size() == 2 && process.candidates.contains(kStranger)))
      process.candidates.erase(id);
  }
}

// A process that left while all its candidates went on was one of several of theirs, or an outsider's.
void ProcessOwners::drop_old_departures() {
  std::erase_if(departures_, [this](Departure& departure) {
    if (std::exchange(departure.is_fresh, false)) return false;
    const bool is_explained = !departure.ended_candidates().empty();
    for (const AttemptId id : departure.process.candidates) {
      if (!attempts_.contains(id)) continue;
      Tracked& attempt = attempts_.at(id);
      attempt.is_uncertain |= !is_explained || (attempt.is_pending && departure.enders.contains(id));
      if (!is_explained && !departure.process.is_unmatched() && may_have_stayed(id)) attempt.peak = 0;
    }
    return true;
  });
}

bool ProcessOwners::may_have_stayed(AttemptId attempt) const {
  return std::ranges::any_of(processes_,
                             [attempt](const auto& entry) { return entry.second.candidates == std::set{attempt}; });
}

void ProcessOwners::note_arrivals(const Reading& reading, const Occupants& occupants, bool has_peers,
                                  const FindOwner& find_owner) {
  // Those that appear together are judged by what was known before any of them.
  std::map<std::int64_t, Process> appeared;
  for (const ListedProcess& listed : reading.processes) {
    if (listed.pid <= 0 || processes_.contains(listed.pid)) continue;
    const Process& process = appeared[listed.pid] = identify(find_owner(listed.pid), occupants, has_peers);
    sums_.just_came += process.is_ignored ? 0 : listed.bytes;
  }
  processes_.merge(appeared);
  for (auto& [pid, process] : processes_) {
    if (ids_are_ours() && process.candidates.contains(kStranger)) process = {};
  }
}

// The host's id for a process may by chance be that of another process here. So one match with a test's process proves
// little, and a match with any other nothing.
ProcessOwners::Process ProcessOwners::identify(Owner owner, const Occupants& occupants, bool has_peers) {
  constexpr int kProofOfForeignIds = 3;
  if (owner.is_ancestor) return {.is_ignored = true};
  if (owner.attempt && (own_ids_ > 0 || foreign_ids_ < kProofOfForeignIds)) {
    ++own_ids_;
    return {{*owner.attempt}};
  }
  if (ids_are_ours()) return {};
  const bool may_be_local = owner.exists && foreign_ids_ == 0;
  foreign_ids_ += may_be_local ? 0 : 1;
  std::vector<AttemptId> candidates;
  for (const auto& [id, occupant] : occupants) {
    if (occupant.may_be_here && !occupant.has_ended) candidates.push_back(id);
  }
  const std::set<AttemptId> witnesses(candidates.begin(), candidates.end());
  prefer(candidates, [&](AttemptId id) { return occupants.at(id).is_expected() || occupants.at(id).is_probed; });
  prefer(candidates, [this](AttemptId id) { return may_have_another(id); });
  if ((has_peers || may_be_local) && !candidates.empty()) candidates.push_back(kStranger);
  return {{candidates.begin(), candidates.end()}, witnesses};
}

// False if the processes so far, one for each attempt, cannot be explained as well without this attempt.
bool ProcessOwners::may_have_another(AttemptId attempt) const {
  std::vector<const Candidates*> all;
  all.reserve(processes_.size());
  for (const auto& [pid, process] : processes_) all.push_back(&process.candidates);
  return most_paired(all, attempt) == most_paired(all, std::nullopt);
}

void ProcessOwners::add_up(const Reading& reading) {
  for (const ListedProcess& listed : reading.processes) {
    if (listed.pid <= 0 || processes_.at(listed.pid).is_ignored) continue;
    Process& process = processes_.at(listed.pid);
    process.bytes = listed.bytes;
    process.peak = std::max({process.peak, listed.bytes, listed.peak});
    sums_.all += process.bytes;
    sums_.unmatched += process.is_unmatched() ? process.bytes : 0;
    sums_.outsiders += process.candidates.empty() ? process.bytes : 0;
    Tracked* owner = owner_of(process);
    if (owner == nullptr) continue;
    owner->listed += process.bytes;
    owner->peak = std::max({owner->peak, owner->listed, process.peak});
    owner->has_process = owner->had_process = true;
  }
}

}  // namespace testberth::devices
