// The contents of ctest's files in Testing/Temporary.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "model/run_record.h"

namespace testberth::ctest {

// LastTest.log holds every test's whole output, so it comes piece by piece.
void print_last_test_log(const RunRecord& run, const std::vector<Test>& tests,
                         const std::function<void(std::string_view)>& print);

// LastTestsFailed.log and LastTestsDisabled.log: "<number>:<name>" lines.
std::string failed_tests_log(const RunRecord& run);
std::string disabled_tests_log(const RunRecord& run);
std::set<std::string> names_in_log(std::string_view log);

// CTestCostData.txt, brought up to date, so that plain ctest can still order by it.
std::string cost_data(const RunRecord& run, std::string_view old_data);

}  // namespace testberth::ctest
