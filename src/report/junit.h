#pragma once

#include <string>

#include "report/kept_output.h"

namespace testberth::report {

// ctest's --output-junit, with peaks as properties and earlier attempts as Surefire's flakyFailure and rerunFailure.
std::string junit_report(const RunRecord& run, const OutputLimits& limits);

}  // namespace testberth::report
