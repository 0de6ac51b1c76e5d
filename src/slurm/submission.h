#pragma once

#include <string>
#include <vector>

#include "base/units.h"
#include "platform/environment.h"

namespace testberth::slurm {

// What --slurm is asked to do.
struct Submission {
  int workers = 0;
  std::vector<std::string> options;  // for sbatch
  Seconds silence = 30;              // after which the submitter and a worker take each other for dead

  // The submitter's own, so that each worker reads the build folder as it did.
  std::vector<std::string> arguments;
  Environment environment;
};

}  // namespace testberth::slurm
