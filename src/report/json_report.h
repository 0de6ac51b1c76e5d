#pragma once

#include <string>
#include <vector>

#include "model/finding.h"
#include "model/run_record.h"

namespace testberth::report {

// For --output-json. Fields may be added, never changed: docs/formats.md lists them.
std::string json_report(const RunRecord& run, const std::vector<Finding>& findings);

}  // namespace testberth::report
