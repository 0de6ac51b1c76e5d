// The parts of the summary that say why tests failed, and where the time went.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "core/run_record.h"
#include "report/style.h"

namespace testberth::report {

std::string failure_causes(const RunRecord& run, const Style& style);
std::string starved_tests(const RunRecord& run, const Style& style);
std::string job_steps(const RunRecord& run, const Style& style);
std::string heaviest_compiles(const RunRecord& run, const Style& style);
std::string slowest_compiles(const RunRecord& run, const Style& style);

// The attempt's log, each line with the time at which it came.
Result<> print_timed_log(const AttemptRecord& attempt, const std::function<void(std::string_view)>& print);

}  // namespace testberth::report
