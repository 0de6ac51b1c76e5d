#pragma once

#include <string>
#include <vector>

#include "core/finding.h"
#include "core/run_record.h"

namespace testberth::report {

// For --output-json. Fields may be added, never changed: docs/formats.md lists them.
std::string json_report(const RunRecord& run, const std::vector<Finding>& findings);

}  // namespace testberth::report
