#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "base/text.h"
#include "model/outcome.h"

namespace testberth {

// The gravest first.
enum class FindingKind {
  kOverBudget,
  kCulprit,
  kTooBig,
  kClash,
  kOrder,
  kSanitizer,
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
  kSlower,
  kLeak,
  kFlood,
  kUnsplit,
  kVictim,
  kOther
};

constexpr auto names_of(FindingKind /*type*/) {
  return std::to_array<std::string_view>(
      {"over-budget",     "culprit",      "too-big",  "clash",  "order",     "sanitizer",   "missing-barrier",
       "device-specific", "validation",   "watchdog", "flaky",  "disturbed", "crowded-out", "contention",
       "refused",         "preallocates", "grew",     "slower", "leak",      "flood",       "unsplit",
       "victim",          "other"});
}

struct Finding {
  FindingKind kind = FindingKind::kGrew;
  std::string subject;
  std::string what;    // what happened, with its evidence
  std::string advice;  // what to do next
  bool fails_the_run = false;
  std::vector<std::string> lines_to_add;  // for the user to copy, so they are never wrapped

  // All of it in one line.
  [[nodiscard]] std::string message() const {
    std::string text = what + " " + advice;
    for (const std::string& line : lines_to_add) text += " " + std::string(trim(line));
    return text;
  }
};

inline bool fail_the_run(const std::vector<Finding>& findings) {
  return std::ranges::any_of(findings, &Finding::fails_the_run);
}

}  // namespace testberth
