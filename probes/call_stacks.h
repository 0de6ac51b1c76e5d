// The stack of an allocation, as places in files. Their names are for the runner to find, after the test.
#pragma once

#include "probes/large_allocations.h"

namespace testberth::probe {

// It remembers the latest stacks, so that a loop pays for one walk, and the ranges of code that they went through.
class CallStacks {
 public:
  // Without the Guard, and always with the same list. Empty if it cannot be told.
  Stack here(LargeAllocations& list);

  // In the child of a fork, for good.
  static void give_up();

 private:
  struct Memory;

  Stack learn(const void* anchor, std::uint64_t unloads, LargeAllocations& list);

  Memory* memory_ = nullptr;  // under the Guard; most processes never need it
};

}  // namespace testberth::probe
