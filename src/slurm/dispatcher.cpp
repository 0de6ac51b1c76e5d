#include "slurm/dispatcher.h"

#include <algorithm>
#include <cmath>

namespace testberth::slurm {
namespace {

// A node is partly idle at the end of each batch, and a batch is the most that a node which slows down can hold up.
constexpr Seconds kLongestBatch = 600;

}  // namespace

Dispatcher::Dispatcher(const std::vector<Test>& tests, std::vector<Seconds> expected)
    : tests_(tests),
      expected_(std::move(expected)),
      fixtures_(tests),
      unit_by_test_(tests.size()),
      losses_(tests.size()) {
  std::map<std::string_view, TestId> holders;
  const auto tied_to = [&](TestId id) {
    std::vector<TestId> tied = tests[id].after;
    for (const std::string& lock : tests[id].resource_locks)
      tied.push_back(holders.try_emplace(lock, id).first->second);
    return tied;
  };
  for (shards::Group& group : shards::groups_of(tests.size(), tied_to)) units_.push_back(unit_of(std::move(group)));
  std::ranges::stable_sort(units_, std::greater(), &Unit::work);
  for (size_t rank = 0; rank < units_.size(); ++rank) {
    for (const TestId id : units_[rank].tests) unit_by_test_[id] = rank;
    queue_.insert(queue_.end(), rank);
    queued_work_ += units_[rank].work;
  }
}

Dispatcher::Unit Dispatcher::unit_of(shards::Group tests) const {
  Unit unit{std::move(tests)};
  for (const TestId id : unit.tests) {
    unit.work += expected_[id];
    unit.longest = std::max(unit.longest, expected_[id]);
    unit.goes_alone |= has_last_try(id);
  }
  return unit;
}

std::pair<shards::Group, double> Dispatcher::largest_unit() const {
  Seconds total = 0;
  for (const Unit& unit : units_) total += unit.work;
  return {units_.front().tests, units_.front().work / total};
}

Seconds Dispatcher::budget_for(const Asker& asker) const {
  const double own_pace = workers_.at(asker.worker).pace;
  Seconds in_hand = 0;
  double paces = 0;
  double paced = 0;
  for (const auto& [id, worker] : workers_) {
    in_hand += worker.in_hand;
    paces += worker.pace;
    paced += worker.pace > 0 ? 1 : 0;
  }
  // Half its share, and less for a node that has been slower than the rest. One that is untried gets the least.
  const double speed = own_pace > 0 ? std::min(own_pace * paced / paces, 1.0) : 0;
  const Seconds half_share = queued_work_ * speed / static_cast<double>(2 * asker.workers);
  // The least is what keeps its job slots busy for as long as the longest test takes anyway, in whole rounds.
  const Seconds round = units_[*queue_.begin()].longest * asker.jobs;
  const Seconds wanted = round * std::max(std::floor(std::min(half_share, own_pace * kLongestBatch) / round), 1.0);
  // Nothing is kept for the workers in Slurm's queue once a whole batch has gone by without them.
  const size_t sharing = own_pace > 0 ? workers_.size() : asker.workers;
  return std::min(wanted, (queued_work_ + in_hand) / static_cast<double>(sharing));
}

shards::Group Dispatcher::take(const Asker& asker, Seconds now) {
  Progress& worker = workers_[asker.worker];
  if (worker.in_hand > 0) worker.pace = std::exchange(worker.in_hand, 0) / std::max(now - worker.since, 1e-3);
  if (queue_.empty()) return {};
  const Seconds budget = budget_for(asker);
  shards::Group batch;
  // Dealt like cards, so that no node gets all the longest tests, and each has shorter ones to fill its gaps.
  for (auto next = queue_.begin(); !queue_.empty();) {
    if (next == queue_.end()) next = queue_.begin();
    const size_t rank = *next;
    const Unit& unit = units_[rank];
    if (!batch.empty() && (unit.goes_alone || worker.in_hand + unit.work / 2 > budget)) break;
    batch.insert(batch.end(), unit.tests.begin(), unit.tests.end());
    worker.in_hand += unit.work;
    queued_work_ -= unit.work;
    queue_.erase(next);
    if (unit.goes_alone) break;
    next = queue_.lower_bound(rank + asker.workers);
  }
  worker.since = now;
  std::ranges::sort(batch);
  return batch;
}

bool Dispatcher::is_hopeless(TestId test) const {
  return losses_[test] >= kMostLosses ||
         std::ranges::any_of(tests_[test].setups, [this](TestId setup) { return is_hopeless(setup); });
}

size_t Dispatcher::take_back(const shards::Group& batch, const std::function<bool(TestId)>& is_decided) {
  std::map<size_t, shards::Group> unfinished;
  size_t count = 0;
  for (const TestId id : batch) {
    if (is_decided(id) || is_hopeless(id)) continue;
    unfinished[unit_by_test_[id]].push_back(id);
    ++count;
  }
  for (auto& [rank, tests] : unfinished) {
    // What a setup made may have gone with its node.
    shards::Group again = fixtures_.around(std::move(tests));
    std::erase_if(again, [this](TestId id) { return is_hopeless(id); });
    units_[rank] = unit_of(std::move(again));
    queue_.insert(rank);
    queued_work_ += units_[rank].work;
  }
  return count;
}

}  // namespace testberth::slurm
