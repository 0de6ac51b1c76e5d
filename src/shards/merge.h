#pragma once

#include <optional>
#include <string>
#include <vector>

#include "journal/journal.h"

namespace testberth::shards {

struct Merged {
  RunRecord run;
  std::optional<Error> gap;  // shards are missing, so the run is not complete
};

// Reads journals as one run, in which they all began at the same moment. Shards that disagree about the split are an
// error, since no report of them could be trusted to have every test.
Result<Merged> merge_journals(const std::vector<std::string>& paths, const journal::EventHandler& on_event);

}  // namespace testberth::shards
