// Why an attempt went wrong.
#pragma once

#include <optional>
#include <vector>

#include "attempt/context.h"
#include "attempt/output.h"
#include "judge/verdict.h"

namespace testberth::attempt {

// How far the output had got when things happened to the attempt.
struct Moments {
  std::vector<size_t> refusals;
  std::vector<std::pair<size_t, std::int64_t>> cuda_errors;  // each with its code
  std::optional<size_t> first_hold;
  size_t signalled = 0;  // for a timeout or a Stop
};

struct Course {
  judge::Exit exit;
  Verdict verdict;  // on the process as a whole
  Moments moments;
  Activity activity = Activity::kAsleep;  // at its end
  std::int64_t oom_kills_before = 0;
  bool could_have_more_gpus = false;
  bool is_new = false;  // what it takes of a GPU was not known
  bool was_evicted = false;
};

// Fills in the evidence of each result, and its verdict's cause if that explains it. The results' offsets
// must still be those of the output.
void diagnose(Context& context, const Test& test, const Course& course, const Output& output, Ended& ended);

}  // namespace testberth::attempt
