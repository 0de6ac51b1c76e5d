#pragma once

#include <string>

#include "attempt/test_environment.h"

namespace testberth::run {

// The files that come with the program.
struct Installation {
  std::string folder;
  std::string survey;
  attempt::ProbeFiles probe;

  static Result<Installation> locate();
};

}  // namespace testberth::run
