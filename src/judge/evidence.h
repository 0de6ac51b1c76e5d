#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "core/outcome.h"
#include "judge/verdict.h"

namespace testberth::judge {

// What the probe saw the driver refuse. `devices` are the run's.
Evidence refusal_evidence(const Measurement& measurement, const std::vector<Device>& devices);

// A SIGKILL that testberth did not send, at a time when the kernel killed something for memory.
Evidence oom_kill_evidence(const Exit& exit, bool kernel_killed_for_memory);

}  // namespace testberth::judge
