#pragma once

#include "model/run_record.h"
#include "report/console.h"
#include "run/request.h"

namespace testberth::run {

// Runs the tests to their end, or until a signal. It fails only if no test could be started at all. Afterwards
// the process outlasts further signals, so that it can write its reports.
Result<RunRecord> run_tests(const Request& request, report::Console& console);

}  // namespace testberth::run
