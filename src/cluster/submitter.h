#pragma once

#include <functional>

#include "cluster/submission.h"
#include "report/console.h"
#include "run/request.h"

namespace testberth::cluster {

struct Audience {
  report::Console& console;
  std::function<void(std::string_view)> print;  // for what precedes the run
  bool wants_output = false;                    // of each test, which comes when it has ended
};

// Like run::run_tests, but the tests run in Slurm jobs. It fails only if none of those ever began.
Result<RunRecord> run_on_slurm(const run::Request& request, const Submission& submission, const Audience& audience);

}  // namespace testberth::cluster
