// Decides which tests a worker gets next. Pure: no I/O, no clock.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "shards/dependency_groups.h"

namespace testberth::slurm {

// The longest tests go first, in batches that shrink toward the end, so that all workers finish together. Tests that
// share a fixture, a DEPENDS or a RESOURCE_LOCK are one unit: on two nodes they would race in the one build folder.
class Dispatcher {
 public:
  // A test is lost with this many workers before it is given up. The last time, it runs by itself.
  static constexpr int kMostLosses = 3;

  Dispatcher(const std::vector<Test>& tests, std::vector<Seconds> expected);

  struct Asker {
    size_t worker = 0;
    int jobs = 1;
    size_t workers = 1;  // that there are, or that wait in Slurm's queue
  };

  // The worker has finished its last batch, if it had one. Empty if nothing is queued.
  shards::Group take(const Asker& asker, Seconds now);
  void forget(size_t worker) { workers_.erase(worker); }

  // The test was running in a worker that was lost. True if it is now given up.
  bool blame(TestId test) { return ++losses_[test] == kMostLosses; }
  // For a test that may not be started twice. False if it had been given up already.
  bool give_up(TestId test) { return std::exchange(losses_[test], kMostLosses) < kMostLosses; }
  [[nodiscard]] bool has_last_try(TestId test) const { return losses_[test] == kMostLosses - 1; }

  // Queues those of a batch that have no result, with their fixtures. Returns how many have none.
  size_t take_back(const shards::Group& batch, const std::function<bool(TestId)>& is_decided);

  [[nodiscard]] bool empty() const { return queue_.empty(); }
  [[nodiscard]] size_t units() const { return units_.size(); }

  // The unit that takes longest, and its part of the whole time.
  [[nodiscard]] std::pair<shards::Group, double> largest_unit() const;

 private:
  struct Unit {
    shards::Group tests;
    Seconds work = 0;  // the sum of their times
    Seconds longest = 0;
    bool goes_alone = false;
  };
  struct Progress {
    Seconds in_hand = 0;  // work
    Seconds since = 0;
    double pace = 0;  // work a second, in its last batch
  };

  [[nodiscard]] Unit unit_of(shards::Group tests) const;
  [[nodiscard]] Seconds budget_for(const Asker& asker) const;
  [[nodiscard]] bool is_hopeless(TestId test) const;

  const std::vector<Test>& tests_;
  std::vector<Seconds> expected_;
  shards::Fixtures fixtures_;
  std::vector<Unit> units_;  // the most work first
  std::vector<size_t> unit_by_test_;
  std::vector<int> losses_;
  std::set<size_t> queue_;
  Seconds queued_work_ = 0;
  std::map<size_t, Progress> workers_;
};

}  // namespace testberth::slurm
