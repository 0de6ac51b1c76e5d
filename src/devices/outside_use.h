#pragma once

#include <algorithm>
#include <map>

#include "model/event.h"

namespace testberth::devices {

using UseByAttempt = std::map<AttemptId, UseRange>;

// What others use of a device: its total, less this run's part. That part may change while the total is being read,
// so it is taken before and after, and the estimate moves no further than those two prove.
inline Bytes estimate_outside_use(Bytes previous, Bytes total, UseByAttempt before, UseByAttempt after) {
  for (const auto& [attempt, range] : before) after.try_emplace(attempt);
  UseRange ours;
  for (const auto& [attempt, range] : after) {
    ours.low += std::min(before[attempt].low, range.low);
    ours.high += std::max(before[attempt].high, range.high);
  }
  return std::max({std::min(previous, total - ours.low), total - ours.high, Bytes{0}});
}

}  // namespace testberth::devices
