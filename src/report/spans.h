// Attempts as a timeline shows them.
#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "model/run_record.h"

namespace testberth::report {

struct Span {
  Seconds begin = 0;
  Seconds end = 0;
  size_t slot = 0;           // a row in which no other attempt is meanwhile
  std::string_view outcome;  // a status, "evicted" or "void"
  std::optional<Bytes> host;
  std::vector<std::pair<DeviceId, Bytes>> gpus;  // its peak on each, the fullest first
  std::vector<AttemptRecord::Pause> holds;       // within the span
};

// One for each attempt. One that was running when testberth was killed ends with the record.
std::vector<Span> spans_of(const RunRecord& run);

// What the attempt used from each moment on. One that ended before its first sample has its peaks throughout.
std::vector<AttemptRecord::Point> curve_of(const AttemptRecord& attempt, const Span& span);

}  // namespace testberth::report
