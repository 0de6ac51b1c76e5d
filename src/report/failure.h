#pragma once

#include "report/summary.h"

namespace testberth::report {

// A verdict that fails the run, in plain words.
Problem failure_of(const RunRecord& run, TestId id);

}  // namespace testberth::report
