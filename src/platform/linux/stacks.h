#pragma once

#include <sys/types.h>

#include <vector>

#include "platform/process_tree.h"

namespace testberth::platform {

// By eu-stack, or else gdb. It blocks for about `patience` at most.
Stacks stacks_of(const std::vector<pid_t>& processes, Seconds patience);

}  // namespace testberth::platform
