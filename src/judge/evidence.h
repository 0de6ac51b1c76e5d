// An attempt's own signs of why it went wrong. What a probe or the kernel saw counts before what the test says.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "explain/cause_rules.h"
#include "judge/printed_failures.h"
#include "judge/verdict.h"
#include "model/outcome.h"

namespace testberth::judge {

// What the probe saw the driver refuse. `devices` are the run's.
Evidence refusal_evidence(const Measurement& measurement, const std::vector<Device>& devices);

// A SIGKILL that testberth did not send, at a time when the kernel killed something for memory.
Evidence oom_kill_evidence(const Exit& exit, bool kernel_killed_for_memory);

// All that is known of a whole test, or of one case. Moments are told by how far the output had got.
struct Signs {
  std::string_view output;  // its end
  size_t output_offset = 0;
  PrintedFailures failures;
  Exit exit;
  Evidence kill;
  Evidence refusal;
  size_t refused_at = 0;
  Evidence error;  // that a probe saw the driver give it
  size_t error_at = 0;
  std::optional<size_t> held_at;
  size_t signalled_at = 0;                // if it timed out
  Activity activity = Activity::kAsleep;  // at its end
  bool could_have_more_gpus = false;
  bool is_new_on_a_gpu = false;  // it uses one, and has no history
};

Evidence evidence_of(const Verdict& verdict, const Signs& signs, explain::CauseRules& rules);

}  // namespace testberth::judge
