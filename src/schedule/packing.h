// The search for a starting order that keeps a scarce pool full.
#pragma once

#include <array>
#include <vector>

#include "base/units.h"

namespace testberth::schedule {

struct Packing {
  struct Item {
    Seconds seconds = 0;
    int slots = 1;
    Bytes bytes = 0;
    std::vector<size_t> after;  // items
    std::vector<size_t> locks;
  };

  static constexpr size_t kMostBins = 8;
  using Bins = std::array<Bytes, kMostBins>;

  int slots = 1;
  Bins bins{};  // an item goes into the one with most room
  size_t lock_count = 0;
  std::vector<Item> items;  // each fits alone
};

struct Packed {
  std::vector<size_t> order;
  std::vector<size_t> bins;  // for each item
};

// Improves on `order` by simulated annealing, with effort in proportion to the length of the run. The same input
// gives the same result.
Packed pack_tightly(const Packing& packing, const std::vector<size_t>& order);

}  // namespace testberth::schedule
