#pragma once

#include <string>

namespace testberth {

// One of the parts that a suite is split into. Shards that belong together have the same two digests.
struct Shard {
  int index = 1;  // from 1
  int count = 1;
  std::string suite;  // of the list of tests
  std::string split;  // of which shard has which
};

}  // namespace testberth
