// A failure that stands may still be of testberth's making.
#pragma once

#include "schedule/state.h"

namespace testberth::schedule {

// Adds to `grounds` what the run did to a test that has failed, if that could have caused such a failure.
void note_disturbance(const State& state, const Lease& lease, const Measurement& measured, const TestResult& result,
                      Grounds& grounds);

}  // namespace testberth::schedule
