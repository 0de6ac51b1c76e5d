#pragma once

#include <vector>

#include "model/finding.h"
#include "model/run_record.h"

namespace testberth::findings {

// For a run that was cut short: the `culprit` that took its time, and the `victim`s.
void blame_for_time(const RunRecord& run, std::vector<Finding>& findings);

}  // namespace testberth::findings
