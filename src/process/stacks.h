#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "base/units.h"

namespace testberth::process {

struct Stacks {
  std::string text;  // for each process: its command, where the kernel has it wait, and its threads' stacks
  std::vector<std::string> frames;  // the innermost functions of the youngest process that showed any
  std::string problem;              // why there are none
};

// By eu-stack, or else gdb. It blocks for about `patience` at most.
Stacks stacks_of(const std::vector<pid_t>& processes, Seconds patience);

}  // namespace testberth::process
