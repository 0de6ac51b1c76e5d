// Why an attempt went wrong.
#pragma once

#include <cstdint>
#include <string_view>

#include "attempt/site.h"
#include "judge/verdict.h"

namespace testberth::attempt {

struct Signs {
  judge::Exit exit;
  std::int64_t oom_kills_before = 0;
  std::string_view output;  // its end
  bool could_have_more_gpus = false;
};

// Fills in the evidence, and the verdict's cause if that explains it. What was seen counts before what the test says.
void diagnose(Site& site, const Test& test, const Signs& signs, Ended& ended);

}  // namespace testberth::attempt
