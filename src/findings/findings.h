#pragma once

#include <vector>

#include "model/finding.h"
#include "model/run_record.h"

namespace testberth::findings {

// What the user should know about this run besides its verdicts, the gravest kind first.
std::vector<Finding> findings_of(const RunRecord& run);

}  // namespace testberth::findings
