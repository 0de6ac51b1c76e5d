#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/run_record.h"
#include "report/style.h"

namespace testberth::report {

// How long the rest should take: by history where there is some, else at the pace so far. None with neither.
std::optional<Seconds> time_left(const RunRecord& run);

// The lines at the foot of the terminal: progress, each pool, and what runs, is held and is queued. They fit
// `style`'s columns and rows.
std::vector<std::string> live_frame(const RunRecord& run, size_t failures, const Style& style);

}  // namespace testberth::report
