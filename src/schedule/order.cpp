#include "schedule/order.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "schedule/demand.h"
#include "schedule/packing.h"

namespace testberth::schedule {
namespace {

// With more tests than this, there is always a small one to fill a gap, and a search gains nothing.
constexpr size_t kMostSearched = 400;

// Higher COST first, each test preceded by what it depends on.
std::vector<TestId> serial_order(const State& state) {
  std::vector<TestId> by_cost(state.queue.size());
  std::iota(by_cost.begin(), by_cost.end(), 0);
  std::ranges::stable_sort(by_cost, std::greater(), [&](TestId id) { return state.task(id).test->cost; });

  std::vector<TestId> order;
  std::vector<size_t> visited(state.queue.size());  // how many of its dependencies; one more once it is placed
  for (const TestId root : by_cost) {
    for (std::vector<TestId> path{root}; !path.empty();) {
      const TestId id = path.back();
      const std::vector<TestId>& after = state.task(id).test->after;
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
std::vector<Demand> timed_demands(const State& state) {
  std::vector<Demand> demands;
  Seconds known_total = 0;
  double known = 0;
  const FreeCapacity free = state.capacity.free();
  for (const Task& task : state.queue.tasks()) {
    const Demand& demand = demands.emplace_back(demand_of(state, task, free));
    if (demand.is_guess) continue;
    known_total += demand.seconds;
    ++known;
  }
  for (Demand& demand : demands) {
    if (demand.is_guess) demand.seconds = known_total > 0 ? known_total / known : 1;
  }
  return demands;
}

// Pools that can stand in for each other: the host's alone, or those of the GPUs.
using Pools = std::vector<PoolId>;

Bytes size_in(const Demand& demand, const Pools& pools) {
  Bytes total = 0;
  for (const PoolId pool : pools) total += demand.is_unmeasured && pool != kHost ? 0 : demand.bytes(pool);
  return total;
}

// The pools that would take longest to serve every test, if any take nearly as long as the job slots do.
Pools scarcest_pools(const State& state, const std::vector<Demand>& demands) {
  constexpr double kNearly = 0.6;
  Seconds longest = 0;
  for (const Demand& demand : demands)
    longest += kNearly * demand.seconds * static_cast<double>(demand.job_slots()) / state.settings.jobs;
  Pools scarcest;
  for (const Pools& pools : {Pools{kHost}, state.usual_gpus}) {
    Bytes limit_after_peers = 1;
    for (const PoolId pool : pools) limit_after_peers += std::max<Bytes>(state.pool(pool).limit_after_peers(), 0);
    Seconds busy = 0;
    for (const Demand& demand : demands) {
      if (!demand.is_guess)
        busy += demand.seconds * static_cast<double>(size_in(demand, pools)) / static_cast<double>(limit_after_peers);
    }
    if (busy <= longest) continue;
    longest = busy;
    scarcest = pools;
  }
  return scarcest;
}

Packing packing_of(const State& state, const std::vector<Demand>& demands, const Pools& pools) {
  Packing packing{.slots = state.settings.jobs};
  for (size_t bin = 0; bin < pools.size(); ++bin)
    packing.bins[bin] = std::max<Bytes>(state.pool(pools[bin]).limit_after_peers(), 1);
  const Bytes largest = std::ranges::max(packing.bins);
  std::map<std::string, size_t> lock_ids;
  for (TestId id = 0; id < demands.size(); ++id) {
    const Test& test = *state.task(id).test;
    Packing::Item item{demands[id].seconds,
                       static_cast<int>(demands[id].job_slots()),
                       std::min(size_in(demands[id], pools), largest),
                       {test.after.begin(), test.after.end()}};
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

  const std::vector<Demand> demands = timed_demands(state);
  std::vector<Seconds> chain_after(demands.size());  // the longest chain of tests that wait for it
  for (size_t place = order.size(); place-- > 0;) {
    const TestId id = order[place];
    for (const TestId before : state.task(id).test->after) {
      chain_after[before] = std::max(chain_after[before], chain_after[id] + demands[id].seconds);
    }
  }
  const Pools pools = scarcest_pools(state, demands);
  std::ranges::sort(order, {}, [&](TestId id) {
    const Test& test = *state.task(id).test;
    // The cases of a test keep their order, since a batch is a run of them.
    if (test.split_case.number > 0)
      return std::tuple(false, chain_after[id] == 0, -test.cost, -std::numeric_limits<Bytes>::max(), 0.0, id);
    const bool can_go_last = test.run_serial && chain_after[id] == 0;  // when the machine empties anyway
    const Bytes size = size_in(demands[id], pools);
    return std::tuple(can_go_last, chain_after[id] == 0, -test.cost, -size, -chain_after[id] - demands[id].seconds, id);
  });
  const bool has_batches =
      std::ranges::any_of(state.queue.tasks(), [](const Task& task) { return task.test->split_case.number > 0; });
  if (pools.empty() || pools.size() > Packing::kMostBins || has_batches || order.size() > kMostSearched) return {order};
  const Packed packed = pack_tightly(packing_of(state, demands, pools), {order.begin(), order.end()});
  StartingOrder searched{{packed.order.begin(), packed.order.end()}, true};
  for (size_t id = 0; pools.size() > 1 && id < packed.bins.size(); ++id)
    searched.gpus.push_back(pools[std::min(packed.bins[id], pools.size() - 1)]);
  return searched;
}

}  // namespace testberth::schedule
