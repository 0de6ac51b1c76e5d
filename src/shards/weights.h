// How long a test keeps a machine busy, without knowing the machine.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "model/profile.h"
#include "model/test.h"

namespace testberth::shards {

using Profiles = std::vector<std::vector<Profile>>;  // by test

// A test that has no history is taken to be an average one.
std::vector<Seconds> expected_seconds(const std::vector<Test>& tests, const Profiles& profiles);

// A test's part of the suite's demand for each thing that may set the pace: job slots, processors, GPU memory, turns
// on a GPU that has room for only one such test, host memory, and the time spent alone or holding a lock. Parts that
// are equal in all of them take equally long at any -j.
//
// They are integers so that every machine, whatever it makes of floating point, comes to the same split. Each kind
// sums to at most 2^26.
using Weight = std::array<std::int64_t, 6>;

std::vector<Weight> weights_of(const std::vector<Test>& tests, const Profiles& profiles);

}  // namespace testberth::shards
