// From options and a build tree to the tests as they are to be run.
#pragma once

#include "cli/options.h"
#include "history/history.h"
#include "os/clock.h"
#include "sources/ctest/load.h"

namespace testberth::cli {

// Sets the flags that the file has and the user has not given.
Result<suite::Settings> read_settings(Options& options, const ctest::BuildTree& tree);

suite::Expectation expectation_of(const Test& test, history::History& history);

// Applies CTestCustom's output limits to `options`, where no flag has set them.
Result<suite::Suite> prepare_suite(Options& options, const ctest::BuildTree& tree, const suite::Settings& settings,
                                   history::History& history);

// What tests and hooks start from.
Environment test_environment(const Options& options, const ctest::BuildTree& tree, const suite::Suite& suite);

// Runs the commands in CTEST_CUSTOM_PRE_TEST or CTEST_CUSTOM_POST_TEST.
Result<> run_hooks(const std::string& commands, const ctest::BuildTree& tree, const Environment& environment,
                   const os::Countdown& time_left);

}  // namespace testberth::cli
