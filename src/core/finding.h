#pragma once

#include <string>

#include "core/outcome.h"

namespace testberth {

enum class FindingKind { kTooBig, kCrowdedOut, kContention, kRefused, kPreallocates, kGrew, kLeak };

constexpr auto names_of(FindingKind /*type*/) {
  return std::to_array<std::string_view>(
      {"too-big", "crowded-out", "contention", "refused", "preallocates", "grew", "leak"});
}

struct Finding {
  FindingKind kind = FindingKind::kGrew;
  std::string subject;
  std::string what;    // what happened, with its evidence
  std::string advice;  // what to do next
};

}  // namespace testberth
