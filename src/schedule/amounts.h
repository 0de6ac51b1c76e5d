#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "model/device.h"

namespace testberth::schedule {

// What each pool has a limited amount of.
enum class Resource {
  kBytes,
  kProcessSlots,  // how many tests may have a GPU open at once
  kCount
};
constexpr auto kResourcesOfPool = static_cast<size_t>(Resource::kCount);

// An amount of every resource that is counted: the job slots of -j, and each Resource of each pool. What was never set
// is 0.
class Amounts {
 public:
  using Amount = std::int64_t;

  [[nodiscard]] Amount job_slots() const { return at(0); }
  [[nodiscard]] Amount of(Resource resource, PoolId pool) const { return at(place_of(resource, pool)); }
  [[nodiscard]] Bytes bytes(PoolId pool) const { return of(Resource::kBytes, pool); }
  [[nodiscard]] Amount process_slots(PoolId pool) const { return of(Resource::kProcessSlots, pool); }

  void set_job_slots(Amount amount) { slot(0) = amount; }
  void set(Resource resource, PoolId pool, Amount amount) { slot(place_of(resource, pool)) = amount; }

  // Whether there is enough of each resource that `wanted` wants any of.
  [[nodiscard]] bool covers(const Amounts& wanted) const {
    for (size_t place = 0; place < wanted.amounts_.size(); ++place) {
      if (wanted.at(place) > std::max<Amount>(at(place), 0)) return false;
    }
    return true;
  }

  void add(const Amounts& other, Amount times = 1) {
    for (size_t place = other.amounts_.size(); place-- > 0;) slot(place) += times * other.amounts_[place];
  }
  void subtract(const Amounts& other) { add(other, -1); }

 private:
  static size_t place_of(Resource resource, PoolId pool) {
    return 1 + pool * kResourcesOfPool + static_cast<size_t>(resource);
  }
  [[nodiscard]] Amount at(size_t place) const { return place < amounts_.size() ? amounts_[place] : 0; }
  Amount& slot(size_t place) {
    constexpr size_t kUsualSize = 1 + 2 * kResourcesOfPool;  // the host and one GPU
    if (place >= amounts_.size()) amounts_.resize(std::max(place + 1, kUsualSize));
    return amounts_[place];
  }

  std::vector<Amount> amounts_;
};

}  // namespace testberth::schedule
