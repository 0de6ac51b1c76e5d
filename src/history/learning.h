#pragma once

#include <utility>
#include <vector>

#include "history/sample.h"
#include "model/run_record.h"

namespace testberth::history {

// What the history should keep of an attempt that has ended: a sample for its test, or for each case of its batch.
std::vector<std::pair<TestId, Sample>> samples_from(const RunRecord& run, AttemptId id);

}  // namespace testberth::history
