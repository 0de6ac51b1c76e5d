#pragma once

#include <set>
#include <vector>

#include "platform/this_process.h"

namespace testberth::platform {

// On which these processes listen, by TCP or UDP.
std::set<int> ports_of(const std::vector<ProcessId>& processes);

}  // namespace testberth::platform
