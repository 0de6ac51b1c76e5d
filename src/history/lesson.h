#pragma once

#include <utility>
#include <vector>

#include "core/run_record.h"
#include "history/sample.h"

namespace testberth::history {

// What the history should keep of an attempt that has ended: a sample for its test, or for each case of its batch.
std::vector<std::pair<TestId, Sample>> lessons_of(const RunRecord& run, AttemptId id);

}  // namespace testberth::history
