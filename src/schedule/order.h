#pragma once

#include <vector>

#include "schedule/state.h"

namespace testberth::schedule {

struct StartingOrder {
  std::vector<TestId> tests;
  bool was_searched = false;
  std::vector<DeviceId> gpus;  // for each test, where the search put it; empty if it had no choice
};

// A serial run has ctest's order. A parallel one goes by the scarcest resource.
StartingOrder starting_order(const State& state);

}  // namespace testberth::schedule
