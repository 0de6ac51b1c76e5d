#include <cstring>
#include <map>
#include <memory>

#include "attempt/largest_allocations.h"
#include "probes/large_allocation_list.h"
#include "probes/size_table.h"
#include "property.h"

namespace testberth {
namespace {

TEST(SizeTable, BehavesAsAMap) {
  check_property(100, [] {
    probe::SizeTable table;
    std::map<std::uint64_t, std::int64_t> model;
    std::int64_t total = 0;
    for (int i = 0; i < 600; ++i) {
      const std::uint64_t handle = 64 * pick<std::uint64_t>(1, 300);
      const auto known = model.extract(handle);
      RC_ASSERT(table.take(handle) == (known ? known.mapped() : 0));
      if (!known) RC_ASSERT(table.insert(handle, model[handle] = i + 1));
      total += known ? -known.mapped() : i + 1;
      RC_ASSERT(table.total() == total);
    }
  });
}

std::vector<Bytes> largest_sizes(probe::Account& account) {
  std::vector<Bytes> sizes;
  for (const Allocation& one : attempt::LargestAllocations().at_peak(account, attempt::LargestAllocations::Among::kAll))
    sizes.push_back(one.bytes);
  return sizes;
}

TEST(LargestAllocations, AreThoseOfACopyMadeAtEachNewPeak) {
  check_property(25, [] {
    struct Alive {
      Bytes bytes;
      std::int64_t slot;
      probe::Ticket ticket;
    };
    const auto account = std::make_unique<probe::Account>();
    probe::LargeAllocationList list(*account);
    std::vector<Alive> alive;
    std::vector<Bytes> at_peak;
    for (int step = 0; step < 3000; ++step) {
      const auto slot = pick<std::int64_t>(0, 2);
      if (one_in(100)) {
        list.note_death(slot);
        std::erase_if(alive, [&](const Alive& one) { return one.slot == slot; });
      } else if (!alive.empty() && one_in(3)) {
        std::swap(alive[pick<size_t>(0, alive.size() - 1)], alive.back());
        list.note_free(alive.back().ticket);
        alive.pop_back();
      } else {
        const auto bytes = pick<Bytes>(1, 1000);
        alive.push_back({bytes, slot, list.add(bytes, slot, {})});
      }
      Bytes total = 0;
      for (const Alive& one : alive) total += one.bytes;
      if (total <= account->peak) continue;
      account->peak = total;
      at_peak.clear();
      for (const Alive& one : alive) at_peak.push_back(one.bytes);
    }
    std::ranges::sort(at_peak, std::greater());
    at_peak.resize(std::min(at_peak.size(), probe::kLargestTold));
    RC_ASSERT(largest_sizes(*account) == at_peak);
  });
}

TEST(LargestAllocations, AFreeFromAWorkersEarlierTestTouchesNoneOfThePresentOnes) {
  const auto account = std::make_unique<probe::Account>();
  probe::LargeAllocationList list(*account);
  std::vector<probe::Ticket> earlier(probe::LargeAllocations::kCapacity);
  for (probe::Ticket& ticket : earlier) ticket = list.add(9, 0, {});
  list.forget();
  list.add(5, 0, {});
  for (const probe::Ticket ticket : earlier) list.note_free(ticket);
  account->peak = 100;
  EXPECT_EQ(largest_sizes(*account), std::vector<Bytes>{5});
}

TEST(LargestAllocations, AListThatATestHasScribbledOverNamesNothing) {
  const auto account = std::make_unique<probe::Account>();
  std::memset(static_cast<void*>(&account->large), 1, sizeof account->large);
  account->large.stacks[0][0] = probe::Frame{1} << probe::kOffsetBits;
  account->peak = account->large.entries[0].died = account->large.entries[0].born + 1;
  const auto found = attempt::LargestAllocations().at_peak(*account, attempt::LargestAllocations::Among::kAll);
  ASSERT_EQ(found.size(), 1U);
  EXPECT_EQ(found.front().function, "");
}

}  // namespace
}  // namespace testberth
