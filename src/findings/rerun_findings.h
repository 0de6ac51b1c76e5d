// Why a test ran again, why it did not, and what the run did to it.
#pragma once

#include <vector>

#include "model/run_record.h"

namespace testberth::findings {

void examine_rulings(const RunRecord& run, const TestRecord& test, std::vector<Finding>& findings);

// One finding for each split program whose cases' results could not be told.
void examine_splits(const RunRecord& run, std::vector<Finding>& findings);

}  // namespace testberth::findings
