#pragma once

#include <memory>

#include "report/console.h"
#include "sources/ctest/build_tree.h"
#include "sources/ctest/options.h"
#include "sources/source.h"

namespace testberth::ctest {

using Warn = std::function<void(const std::string& message)>;

// The tests of a CMake build folder. What its hooks print goes to `streams`.
std::unique_ptr<sources::TestSource> make_source(BuildTree tree, Options options, report::Streams streams, Warn warn);

}  // namespace testberth::ctest
