#pragma once

#include <string>

#include "model/run_record.h"

namespace testberth::report {

// For --output-trace: Chrome's trace event format, which Perfetto opens.
std::string trace_report(const RunRecord& run);

}  // namespace testberth::report
