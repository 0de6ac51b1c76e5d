// The parts of the summary that say why tests failed, and where the time went.
#pragma once

#include <string>

#include "model/run_record.h"
#include "report/style.h"

namespace testberth::report {

std::string failure_causes(const RunRecord& run, const Style& style);
std::string starved_tests(const RunRecord& run, const Style& style);
std::string job_steps(const RunRecord& run, const Style& style);
std::string heaviest_compiles(const RunRecord& run, const Style& style);
std::string slowest_compiles(const RunRecord& run, const Style& style);

}  // namespace testberth::report
