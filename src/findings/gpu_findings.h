#pragma once

#include <vector>

#include "model/finding.h"
#include "model/run_record.h"

namespace testberth::findings {

// What a test's attempts on several devices, with barriers and under validation show.
void examine_gpu_use(const RunRecord& run, const TestRecord& test, std::vector<Finding>& findings);

// One finding for each device that was lost beside other tests, or for good.
void examine_lost_devices(const RunRecord& run, std::vector<Finding>& findings);

}  // namespace testberth::findings
