#pragma once

#include "platform/environment.h"
#include "sources/ctest/build_tree.h"
#include "sources/ctest/declarations.h"

namespace testberth::ctest {

// Has the real ctest run the test files, with the declaring commands replaced by ones that write down their
// arguments. Unlike --show-only=json-v1, that loses nothing, runs no hook and leaves Testing/ alone.
Result<Declarations> read_through_ctest(const BuildTree& tree, const Environment& environment,
                                        const platform::Countdown& time_left = {});

}  // namespace testberth::ctest
