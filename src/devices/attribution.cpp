#include "devices/attribution.h"

#include <algorithm>
#include <utility>

namespace testberth::devices {

std::map<AttemptId, Charge> Attribution::take(const Reading& reading, const Occupants& occupants, Bytes peers,
                                              const FindOwner& find_owner) {
  forget_those_gone(occupants);
  owners_.follow(reading, occupants, peers > 0, find_owner);
  departed_unmatched_ += owners_.sums().unmatched_just_left;
  for (const auto& [id, occupant] : occupants) {
    const ProcessOwners::Holding& holding = owners_.of(id);
    Tally& tally = tallies_.try_emplace(id, Tally{HiddenMemory(last_hidden_.value_or(UseRange()).high)}).first->second;
    const Bytes matched = std::min(holding.just_matched, departed_unmatched_);
    departed_unmatched_ -= matched;
    tally.departed = reading.used ? tally.departed + holding.just_left + matched : 0;
    tally.share = 0;
    tally.lingers = false;
    tally.readings_outlived += occupant.has_ended && holding.has_process && !owners_.ids_are_ours() ? 1 : 0;
    tally.missed_reading |= !reading.problem.empty();
    if (occupant.probed.high > 0)
      tally.driver_share = std::max(tally.driver_share, holding.listed - occupant.probed.high + occupant.allowance);
    is_blind_ &= holding.listed == 0;
  }
  // Where the driver lists other runs' processes, they are accounted for already.
  if (owners_.ids_are_ours()) peers = std::max<Bytes>(peers - owners_.sums().outsiders, 0);
  if (reading.used) follow_total(*reading.used, occupants, peers);

  std::map<AttemptId, Charge> charges;
  for (const auto& [id, occupant] : occupants) {
    Tally& tally = tallies_.at(id);
    tally.lingers = occupant.has_ended && (tally.lingers || owners_.of(id).has_process || tally.departed > 0);
    charges[id] = charge_of(id, occupant, reading);
  }
  return charges;
}

void Attribution::forget_those_gone(const Occupants& occupants) {
  std::erase_if(tallies_, [&](const auto& entry) {
    const auto& [id, tally] = entry;
    if (occupants.contains(id)) return false;
    // What never came back was an outsider's after all.
    if (tally.lingers && baseline_) *baseline_ += tally.share + tally.departed;
    is_blind_ &= !tally.lingers || tally.departed > 0;
    has_hidden_outsiders_ |=
        !tally.had_company && tally.hidden.grown() - tally.hidden.went_in_life() - tally.hidden.went_with_it() > kNoise;
    return true;
  });
}

Charge Attribution::charge_of(AttemptId id, const Occupant& occupant, const Reading& reading) const {
  const Tally& tally = tallies_.at(id);
  const ProcessOwners::Holding& holding = owners_.of(id);
  const bool is_listed = holding.peak > 0;
  // A process that was matched by its timing, and outlives the attempt, may be an outsider's.
  const bool is_outlived = tally.readings_outlived > (holding.has_process ? 0 : 1);
  const bool may_be_among_others = !is_listed && (tally.was_shared || owners_.may_own_unmatched(id));
  Charge charge{.unprobed = std::max<Bytes>(holding.listed - occupant.probed.high, 0) + tally.share + tally.departed,
                .peak = is_listed ? holding.peak : tally.peak_by_total,
                .driver_share = holding.is_uncertain ? 0 : tally.driver_share,
                .by_total = !is_listed && tally.peak_by_total > 0,
                .is_final = occupant.has_ended && !holding.is_pending,
                .lingers = tally.lingers};
  if (occupant.is_probed) {
    if (holding.is_uncertain || is_outlived) charge.peak = 0;
    return charge;
  }
  charge.is_unclear = may_be_among_others || holding.is_uncertain || holding.is_pending || is_outlived ||
                      (occupant.may_be_here && is_out_of_sight(id, reading));
  if (is_listed) weigh_hidden_memory(charge, tally);
  if (charge.is_unclear && !is_outlived)
    charge.estimate = is_listed ? holding.peak : tally.saw_excess ? tally.freed : 0;
  return charge;
}

void Attribution::weigh_hidden_memory(Charge& charge, const Tally& tally) const {
  const HiddenMemory& hidden = tally.hidden;
  const Bytes at_end = tally.departed > 0 ? hidden.grown() : hidden.went_with_it();
  const Bytes most = std::max(at_end, hidden.went_in_life()) - tally.peers;
  if (most < kNoise) return;
  const bool can_be_nobody_elses =
      !tally.had_company && tally.peers == 0 && !known_.is_in_container && !has_hidden_outsiders_;
  if (const auto peak = hidden.peak_with_it(); peak && can_be_nobody_elses && !charge.is_unclear) {
    charge.peak = std::max(charge.peak, *peak);
    charge.by_total = true;
    return;
  }
  charge.is_unclear = true;
  // Where outsiders come and go unseen, a GPU to itself would show no more.
  charge.needs_solo_measurement = (has_hidden_outsiders_ ? at_end - tally.peers : most) > tally.most_unfilled + kNoise;
}

// With no total to fall back on, an empty list proves nothing until it has been seen to hold our processes.
bool Attribution::is_out_of_sight(AttemptId id, const Reading& reading) const {
  if (known_.lists_ours) return false;
  const ProcessOwners::Holding& holding = owners_.of(id);
  return tallies_.at(id).missed_reading ||
         (!reading.used && holding.peak == 0 && (holding.had_process || !owners_.ids_are_ours()));
}

void Attribution::follow_total(Bytes total, const Occupants& occupants, Bytes peers) {
  share_fall(total, occupants);
  const ProcessOwners::Sums& sums = owners_.sums();
  Bytes probed = 0;
  UseRange probed_unlisted;
  for (const auto& [id, occupant] : occupants) {
    probed += occupant.probed.low;
    if (owners_.of(id).listed == 0)
      probed_unlisted = {probed_unlisted.low + occupant.probed.low, probed_unlisted.high + occupant.probed.high};
  }
  const Bytes unlisted = total - sums.all - still_departing(total - sums.all, probed);
  const UseRange rest{unlisted + sums.unmatched - probed_unlisted.high,
                      unlisted + sums.unmatched - probed_unlisted.low};
  if (rest.high < 0) return;  // MPS lists its clients' memory under its server too
  // An unmatched process may be a probed test's.
  follow_hidden_memory(
      {unlisted - probed_unlisted.high, unlisted - std::max<Bytes>(probed_unlisted.low - sums.unmatched, 0)}, occupants,
      peers);
  share_out(rest, occupants, peers);
}

// One that takes no GPU memory gives none back at its end.
void Attribution::share_fall(Bytes total, const Occupants& occupants) {
  const Bytes fall = std::max<Bytes>(std::exchange(last_total_, total) - total, 0);
  std::vector<AttemptId> enders;
  for (const auto& [id, occupant] : occupants) {
    if (occupant.has_ended) enders.push_back(id);
  }
  prefer(enders, [this](AttemptId id) { return !tallies_.at(id).has_ended; });
  for (const AttemptId id : enders) {
    Tally& tally = tallies_.at(id);
    const Bytes all = fall + (std::exchange(tally.has_ended, true) ? 0 : last_fall_);
    tally.freed += all >= kNoise ? all / std::ssize(enders) : 0;
  }
  last_fall_ = enders.empty() ? fall : 0;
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

void Attribution::follow_hidden_memory(UseRange unlisted, const Occupants& occupants, Bytes peers) {
  const UseRange before = std::exchange(last_hidden_, unlisted).value_or(unlisted);
  const UseRange lasting{std::min(before.low, unlisted.low), std::max(before.high, unlisted.high)};
  int present = 0;
  Bytes unfilled = 0;
  for (const auto& [id, occupant] : occupants) {
    const ProcessOwners::Holding& holding = owners_.of(id);
    present += holding.has_process || holding.just_left > 0 || occupant.probed.high > 0 ? 1 : 0;
    if (holding.has_process && !occupant.is_new) unfilled += std::max<Bytes>(occupant.expected - holding.listed, 0);
  }
  has_hidden_outsiders_ |= occupants.empty() && peers == 0 && unlisted.low > before.high + kNoise;
  for (auto& [id, tally] : tallies_) {
    const ProcessOwners::Holding& holding = owners_.of(id);
    tally.peers = std::max(tally.peers, peers);
    tally.had_company |=
        present > (holding.has_process || holding.just_left > 0 ? 1 : 0) || owners_.sums().unmatched > 0;
    if (holding.had_process && !holding.has_process) {
      tally.hidden.note_after_life(unlisted);
    } else {
      tally.hidden.note_in_life(lasting, holding.listed + (owners_.may_own_unmatched(id) ? 1 : 0),
                                owners_.sums().just_came);
      tally.most_unfilled = std::max(tally.most_unfilled, unfilled);
    }
  }
}

// The attempts that may hold memory which no matched process accounts for.
std::vector<AttemptId> Attribution::suspects(const Occupants& occupants) const {
  std::vector<AttemptId> found;
  for (const auto& [id, occupant] : occupants) {
    const ProcessOwners::Holding& holding = owners_.of(id);
    const bool is_there = holding.has_process || (holding.had_process && holding.peak == 0) ||
                          (tallies_.at(id).peak_by_total > 0 && holding.peak == 0);
    const bool has_left = occupant.has_ended && holding.peak > 0 && !holding.has_process;
    if (!occupant.is_probed && !has_left && (owners_.ids_are_ours() ? is_there : occupant.may_be_here))
      found.push_back(id);
  }
  prefer(found, [&](AttemptId id) { return occupants.at(id).is_expected(); });
  prefer(found, [this](AttemptId id) { return owners_.of(id).listed == 0; });
  return found;
}

void Attribution::share_out(UseRange rest, const Occupants& occupants, Bytes peers) {
  const bool has_unmatched = owners_.sums().unmatched > 0;
  const std::vector<AttemptId> sharers = suspects(occupants);
  const Bytes before = baseline_.value_or(std::max<Bytes>(rest.high - peers, 0));
  baseline_ = std::min(before, rest.high);
  // A context may be in the total a reading before its process is in the list.
  const Bytes lasting = std::min(std::exchange(last_rest_, rest.low), rest.low);
  const bool expects_one = std::ranges::any_of(occupants, [](const auto& entry) { return entry.second.is_expected(); });
  if (sharers.empty() && peers == 0 && !has_unmatched)
    baseline_ = std::max(*baseline_, expects_one ? lasting : rest.low);
  for (const AttemptId id : sharers) {
    Tally& tally = tallies_.at(id);
    // An outsider has left, and there is no telling when.
    if (tally.peak_by_total > 0 && *baseline_ < before - kNoise) tally.was_shared = tally.saw_excess = true;
  }

  const Bytes surplus = rest.low - *baseline_;
  if (surplus < kNoise || sharers.empty()) return;
  const bool are_listed = owners_.of(sharers.front()).listed > 0;
  const bool may_be_managed = std::ranges::any_of(
      occupants, [this](const auto& entry) { return !entry.second.is_probed && owners_.of(entry.first).peak > 0; });
  is_blind_ |= !has_unmatched && !are_listed && !may_be_managed && surplus > peers;
  if (sharers.size() > 1 || peers > 0 || are_listed || may_be_managed || has_unmatched)
    return share_among(sharers, surplus, occupants, peers);
  Tally& tally = tallies_.at(sharers.front());
  tally.share = surplus;
  tally.peak_by_total = std::max(tally.peak_by_total, occupants.at(sharers.front()).probed.low + surplus);
  tally.lingers = true;
}

// Each is taken to have its part of what they reserved. What is beyond that is the new tests', or else an outsider's.
void Attribution::share_among(const std::vector<AttemptId>& sharers, Bytes surplus, const Occupants& occupants,
                              Bytes peers) {
  const auto unfilled = [&](AttemptId id) {
    return occupants.at(id).is_new ? 0 : std::max<Bytes>(occupants.at(id).expected - owners_.of(id).listed, 0);
  };
  const auto takes_excess = [&](AttemptId id) {
    return occupants.at(id).is_new && !occupants.at(id).has_ended && owners_.of(id).listed == 0;
  };
  Bytes foreseen = peers;
  Bytes foreseen_alive = peers;
  Bytes newcomers = 0;
  for (const AttemptId id : sharers) {
    foreseen += unfilled(id);
    foreseen_alive += occupants.at(id).has_ended ? 0 : unfilled(id);
    newcomers += takes_excess(id) ? 1 : 0;
  }
  const Bytes excess = std::max<Bytes>(surplus - foreseen, 0);
  const double filled = static_cast<double>(surplus - excess) / static_cast<double>(std::max<Bytes>(foreseen, 1));
  for (const AttemptId id : sharers) {
    Tally& tally = tallies_.at(id);
    const bool is_listed = owners_.of(id).listed > 0;
    tally.share =
        takes_excess(id) ? excess / newcomers : static_cast<Bytes>(filled * static_cast<double>(unfilled(id)));
    // What unmatched processes have is told apart when they leave.
    tally.was_shared |= !is_listed && surplus - owners_.sums().unmatched >= kNoise;
    tally.saw_excess |= excess > kNoise;
    tally.lingers = !is_listed && newcomers == 0 && surplus > foreseen_alive + kNoise;
  }
}

}  // namespace testberth::devices
