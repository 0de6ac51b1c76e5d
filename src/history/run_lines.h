#pragma once

#include "history/history_file.h"
#include "model/run_record.h"

namespace testberth::history {

// Brings the lines of a history file up to date with a run: its tests, its job's steps and its budgets' baselines.
void add_run(HistoryFile& file, const RunRecord& run);

}  // namespace testberth::history
