#pragma once

#include <string>

#include "model/outcome.h"

namespace testberth {

// The gravest first.
enum class FindingKind {
  kOverBudget,
  kCulprit,
  kTooBig,
  kMissingBarrier,
  kDeviceSpecific,
  kValidation,
  kWatchdog,
  kFlaky,
  kDisturbed,
  kCrowdedOut,
  kContention,
  kRefused,
  kPreallocates,
  kGrew,
  kLeak,
  kFlood,
  kUnsplit,
  kVictim,
  kOther
};

constexpr auto names_of(FindingKind /*type*/) {
  return std::to_array<std::string_view>({"over-budget", "culprit", "too-big", "missing-barrier", "device-specific",
                                          "validation", "watchdog", "flaky", "disturbed", "crowded-out", "contention",
                                          "refused", "preallocates", "grew", "leak", "flood", "unsplit", "victim",
                                          "other"});
}

struct Finding {
  FindingKind kind = FindingKind::kGrew;
  std::string subject;
  std::string what;    // what happened, with its evidence
  std::string advice;  // what to do next
  bool fails_the_run = false;
};

}  // namespace testberth
