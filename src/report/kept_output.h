#pragma once

#include <string>
#include <vector>

#include "model/run_record.h"

namespace testberth::report {

enum class Truncation { kTail, kMiddle, kHead };  // the part that is left out

Result<Truncation> parse_truncation(const std::string& text);

struct OutputLimits {
  size_t passed = 1024;  // 0: none
  size_t failed = 307'200;
  Truncation truncation = Truncation::kTail;
};

struct KeptOutput {
  std::string text;
  std::vector<std::string> measurements;  // each a whole <CTestMeasurement> or <DartMeasurement> element
};

// A test's output as ctest puts it into XML: without its tags, and cut to the limit unless it says
// CTEST_FULL_OUTPUT. For one that was not run, it is the reason.
KeptOutput kept_output(const RunRecord& run, const Outcome& outcome, const OutputLimits& limits);

}  // namespace testberth::report
