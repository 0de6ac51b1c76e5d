#pragma once

#include "app/options.h"
#include "history/history.h"
#include "suite/workspace.h"

namespace testberth::app {

// For -N, --show-only and --print-labels.
void list_tests(const Options& options, const suite::Workspace& workspace, const std::vector<Test>& tests,
                history::History& history);

}  // namespace testberth::app
