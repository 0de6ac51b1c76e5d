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
  Moments moments;
  Activity activity = Activity::kAsleep;  // at its end
  std::int64_t oom_kills_before = 0;
  bool could_have_more_gpus = false;
  bool is_new = false;  // as in Start
  bool was_evicted = false;
};

// Fills in the evidence of the test or of each of its cases, and each verdict's cause if that explains it. The cases'
// offsets must still be those of the output.
void diagnose(Context& context, const Test& test, const Course& course, const Output& output, Ended& ended);

}  // namespace testberth::attempt
