#pragma once

#include <optional>
#include "core/run_record.h"
#include "history/sample.h"

namespace testberth::run {

// What the history should keep of an attempt that has ended. None if it never ran.
std::optional<history::Sample> lesson_of(const RunRecord& run, const Ended& ended);

}  // namespace testberth::run
