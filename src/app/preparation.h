// From options and a source to the tests as they are to be run.
#pragma once

#include <set>
#include <string>

#include "app/options.h"
#include "history/history.h"
#include "sources/source.h"

namespace testberth::app {

suite::Expectation expectation_of(const Test& test, history::History& history);

// Every test that the source has, with the settings applied.
Result<sources::Suite> all_tests_of(sources::TestSource& source, const Options& options, history::History& history);

// The tests that the options select, split unless they are among `kept_whole`.
Result<sources::Suite> prepare_suite(sources::TestSource& source, const Options& options, history::History& history,
                                     const std::set<std::string>& kept_whole = {});

}  // namespace testberth::app
