#pragma once

#include <functional>

#include "report/console.h"
#include "run/request.h"
#include "slurm/submission.h"

namespace testberth::slurm {

struct ConsoleSink {
  report::Console& console;
  std::function<void(std::string_view)> print;  // for what precedes the run
  bool wants_output = false;                    // of each test, which comes when it has ended
};

// Like run::run_tests, but the tests run in Slurm jobs. It fails only if none of those ever began.
Result<RunRecord> run_on_slurm(const run::Request& request, const Submission& submission, const ConsoleSink& sink);

}  // namespace testberth::slurm
