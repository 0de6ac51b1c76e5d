// Splits a suite into parts that take equally long. Pure: the same tests and profiles give the same split anywhere.
#pragma once

#include <vector>

#include "model/shard.h"
#include "shards/dependency_groups.h"
#include "shards/weights.h"

namespace testberth::shards {

// Each test is in one shard, with all that it depends on. Only a fixture's setups and cleanups can be in several,
// where keeping its users together would unbalance the shards.
std::vector<Group> split_into_shards(const std::vector<Test>& tests, const Profiles& profiles, size_t count);

// Returns the shard's tests, and fills in its digests.
std::vector<Test> take_shard(std::vector<Test> tests, const Profiles& profiles, Shard& shard);

}  // namespace testberth::shards
