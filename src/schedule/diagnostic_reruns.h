// Further attempts of a test that has its verdict: on the other kinds of GPU, and with barriers and without. They can
// turn a pass into a failure, and never the other way.
#pragma once

#include <optional>

#include "schedule/state.h"

namespace testberth::schedule {

// Notes the attempt, and prepares the job for its next trial. False if there is none.
bool plan_diagnostic_rerun(State& state, const Lease& lease, const Ended& ended, const Verdict& verdict);

// The first attempt that failed, and else, once there is no trial left, the first that passed.
std::optional<AttemptId> decisive_attempt(const Task& task, Fate fate);

}  // namespace testberth::schedule
