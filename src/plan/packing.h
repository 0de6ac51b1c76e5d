// The search for a starting order that keeps a scarce pool full.
#pragma once

#include <vector>

#include "core/units.h"

namespace testberth::plan {

struct Packing {
  struct Item {
    Seconds seconds = 0;
    int slots = 1;
    Bytes bytes = 0;
    std::vector<size_t> after;  // items
    std::vector<size_t> locks;
  };

  int slots = 1;
  Bytes bytes = 0;
  size_t lock_count = 0;
  std::vector<Item> items;  // each fits alone
};

// Improves on `order` by simulated annealing, with effort in proportion to the length of the run. The same input
// gives the same result.
std::vector<size_t> tightest_order(const Packing& packing, const std::vector<size_t>& order);

}  // namespace testberth::plan
