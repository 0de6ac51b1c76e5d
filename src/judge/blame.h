#pragma once

#include <vector>

#include "core/finding.h"
#include "core/run_record.h"

namespace testberth::judge {

// For a run that was cut short: the `culprit` that took its time, and the `victim`s.
void blame_for_time(const RunRecord& run, std::vector<Finding>& findings);

}  // namespace testberth::judge
