#pragma once

#include <string>
#include <vector>

#include "core/environment.h"
#include "core/units.h"

namespace testberth::cluster {

// What --slurm is asked to do.
struct Submission {
  int workers = 0;
  std::vector<std::string> options;  // for sbatch
  Seconds silence = 30;              // after which the submitter and a worker take each other for dead

  // The submitter's own, so that each worker reads the build folder as it did.
  std::vector<std::string> arguments;
  Environment environment;
};

}  // namespace testberth::cluster
