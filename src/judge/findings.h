#pragma once

#include <vector>

#include "core/finding.h"
#include "core/run_record.h"

namespace testberth::judge {

// What the user should know about this run besides its verdicts, the gravest kind first.
std::vector<Finding> findings_of(const RunRecord& run);

}  // namespace testberth::judge
