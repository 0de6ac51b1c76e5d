// CMake's instrumentation, from 4.3 on: a small file for each test, and a hook that hands them to the user's callbacks.
#pragma once

#include <vector>

#include "model/run_record.h"
#include "platform/capture.h"
#include "platform/clock.h"
#include "sources/ctest/build_tree.h"

namespace testberth::ctest {

// Whether the project or the user has asked CMake for it.
bool is_instrumented(const BuildTree& tree, const Environment& environment);

// Writes the tests' files, and has the real ctest fire the postCTest hook. That replaces LastTest.log.
Result<platform::Captured> instrument(const BuildTree& tree, const std::vector<Test>& tests, const RunRecord& run,
                                      const Environment& environment);

}  // namespace testberth::ctest
