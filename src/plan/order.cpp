#include "plan/order.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "plan/need.h"
#include "plan/packing.h"

namespace testberth::plan {
namespace {

// With more tests than this, there is always a small one to fill a gap, and a search gains nothing.
constexpr size_t kMostSearched = 400;

// Higher COST first, each test preceded by what it depends on.
std::vector<TestId> serial_order(const State& state) {
  std::vector<TestId> by_cost(state.jobs.size());
  std::iota(by_cost.begin(), by_cost.end(), 0);
  std::ranges::stable_sort(by_cost, std::greater(), [&](TestId id) { return state.jobs[id].test->cost; });

  std::vector<TestId> order;
  std::vector<size_t> visited(state.jobs.size());  // how many of its dependencies; one more once it is placed
  for (const TestId root : by_cost) {
    for (std::vector<TestId> path{root}; !path.empty();) {
      const TestId id = path.back();
      const std::vector<TestId>& after = state.jobs[id].test->after;
      if (visited[id] < after.size()) {
        path.push_back(after[visited[id]++]);
        continue;
      }
      if (visited[id]++ == after.size()) order.push_back(id);
      path.pop_back();
    }
  }
  return order;
}

// A test that has no history is taken to last as long as the average of those that have.
std::vector<Need> timed_needs(const State& state) {
  std::vector<Need> needs;
  Seconds known_total = 0;
  double known = 0;
  const Room free = state.unclaimed();
  for (const Job& job : state.jobs) {
    const Need& need = needs.emplace_back(need_of(state, job, free));
    if (need.is_guess) continue;
    known_total += need.seconds;
    ++known;
  }
  for (Need& need : needs) {
    if (need.is_guess) need.seconds = known_total > 0 ? known_total / known : 1;
  }
  return needs;
}

// Pools that can stand in for each other: the host's alone, or those of the GPUs.
using Pools = std::vector<PoolId>;

Bytes size_in(const Need& need, const Pools& pools) {
  Bytes total = 0;
  for (const PoolId pool : pools) total += need.is_newcomer && pool != kHost ? 0 : need.bytes[pool];
  return total;
}

// The pools that would take longest to serve every test, if any take nearly as long as the job slots do.
Pools scarcest_pools(const State& state, const std::vector<Need>& needs) {
  constexpr double kNearly = 0.6;
  Seconds longest = 0;
  for (const Need& need : needs) longest += kNearly * need.seconds * need.slots / state.settings.jobs;
  Pools scarcest;
  for (const Pools& pools : {Pools{kHost}, state.usual_gpus}) {
    Bytes space = 1;
    for (const PoolId pool : pools) space += std::max<Bytes>(state.pools[pool].space(), 0);
    Seconds busy = 0;
    for (const Need& need : needs) {
      if (!need.is_guess) busy += need.seconds * static_cast<double>(size_in(need, pools)) / static_cast<double>(space);
    }
    if (busy <= longest) continue;
    longest = busy;
    scarcest = pools;
  }
  return scarcest;
}

Packing packing_of(const State& state, const std::vector<Need>& needs, const Pools& pools) {
  Packing packing{.slots = state.settings.jobs};
  for (size_t bin = 0; bin < pools.size(); ++bin)
    packing.bins[bin] = std::max<Bytes>(state.pools[pools[bin]].space(), 1);
  const Bytes largest = std::ranges::max(packing.bins);
  std::map<std::string, size_t> lock_ids;
  for (TestId id = 0; id < needs.size(); ++id) {
    const Test& test = *state.jobs[id].test;
    Packing::Item item{needs[id].seconds, needs[id].slots, std::min(size_in(needs[id], pools), largest), test.after};
    for (const std::string& lock : test.resource_locks) {
      item.locks.push_back(lock_ids.try_emplace(lock, lock_ids.size()).first->second);
    }
    packing.items.push_back(std::move(item));
  }
  packing.lock_count = lock_ids.size();
  return packing;
}

}  // namespace

StartingOrder starting_order(const State& state) {
  std::vector<TestId> order = serial_order(state);
  if (state.settings.jobs == 1 || state.settings.orders_by_cost_only) return {order};

  const std::vector<Need> needs = timed_needs(state);
  std::vector<Seconds> chain_after(needs.size());  // the longest chain of tests that wait for it
  for (size_t place = order.size(); place-- > 0;) {
    const TestId id = order[place];
    for (const TestId before : state.jobs[id].test->after) {
      chain_after[before] = std::max(chain_after[before], chain_after[id] + needs[id].seconds);
    }
  }
  const Pools pools = scarcest_pools(state, needs);
  std::ranges::sort(order, {}, [&](TestId id) {
    const Test& test = *state.jobs[id].test;
    // The cases of a test keep their order, since a batch is a run of them.
    if (test.gtest_case.number > 0)
      return std::tuple(false, chain_after[id] == 0, -test.cost, -std::numeric_limits<Bytes>::max(), 0.0, id);
    const bool can_go_last = test.run_serial && chain_after[id] == 0;  // when the machine empties anyway
    const Bytes size = size_in(needs[id], pools);
    return std::tuple(can_go_last, chain_after[id] == 0, -test.cost, -size, -chain_after[id] - needs[id].seconds, id);
  });
  const bool has_batches =
      std::ranges::any_of(state.jobs, [](const Job& job) { return job.test->gtest_case.number > 0; });
  if (pools.empty() || pools.size() > Packing::kMostBins || has_batches || order.size() > kMostSearched) return {order};
  const Packed packed = pack_tightly(packing_of(state, needs, pools), order);
  StartingOrder searched{packed.order, true};
  for (size_t id = 0; pools.size() > 1 && id < packed.bins.size(); ++id)
    searched.gpus.push_back(pools[std::min(packed.bins[id], pools.size() - 1)]);
  return searched;
}

}  // namespace testberth::plan
