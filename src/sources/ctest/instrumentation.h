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

Result<> write_snippets(const BuildTree& tree, const std::vector<Test>& tests, const RunRecord& run);

// Has the real ctest fire postCTest.
Result<platform::Captured> fire_hook(const BuildTree& tree, const Environment& environment,
                                     const platform::Countdown& time_left);

}  // namespace testberth::ctest
