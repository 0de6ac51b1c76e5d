#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "core/outcome.h"
#include "core/regex_matcher.h"
#include "judge/verdict.h"

namespace testberth::judge {

// Finds the messages with which APIs say that memory ran out or that a device was busy.
class MessageScanner {
 public:
  MessageScanner();

  // The first line of `output` that has one.
  Evidence scan(std::string_view output);

 private:
  std::vector<std::pair<Cause, RegexMatcher>> rules_;
  RegexMatcher names_a_test_;
};

// What the probe saw the driver refuse. `devices` are the run's.
Evidence refusal_evidence(const Measurement& measurement, const std::vector<Device>& devices);

// A SIGKILL that testberth did not send, at a time when the kernel killed something for memory.
Evidence oom_kill_evidence(const Exit& exit, bool kernel_killed_for_memory);

}  // namespace testberth::judge
