#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "platform/this_process.h"

namespace testberth::attempt {

// Hands out CPUs to tests with PROCESSOR_AFFINITY: those that the fewest other such tests are pinned to.
class CpuPins {
 public:
  CpuPins() {
    for (const size_t cpu : platform::usable_cpus()) pinned_[cpu] = 0;
  }

  std::vector<size_t> take(int count) {
    std::vector<size_t> cpus;
    cpus.reserve(pinned_.size());
    for (const auto& [cpu, tests] : pinned_) cpus.push_back(cpu);
    std::ranges::stable_sort(cpus, {}, [this](size_t cpu) { return pinned_[cpu]; });
    cpus.resize(std::min(cpus.size(), static_cast<size_t>(count)));
    for (const size_t cpu : cpus) ++pinned_[cpu];
    return cpus;
  }

  void give_back(const std::vector<size_t>& cpus) {
    for (const size_t cpu : cpus) --pinned_[cpu];
  }

 private:
  std::map<size_t, int> pinned_;
};

}  // namespace testberth::attempt
