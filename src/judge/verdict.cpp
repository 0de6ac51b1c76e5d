#include "judge/verdict.h"

namespace testberth::judge {

Verdict verdict_of(const Test& test, const Exit& exit, const Matches& matches) {
  if (exit.timed_out) return {.status = Status::kFailed, .cause = Cause::kTimeout};
  if (exit.signal != 0) return {.status = Status::kFailed, .cause = Cause::kCrash, .signal = exit.signal};
  if (matches.skip) {
    return {.status = Status::kSkipped,
            .reason = "Skip regular expression found in output. Regex=[" + *matches.skip + "]",
            .brief = "SKIP_REGULAR_EXPRESSION_MATCHED"};
  }
  if (exit.code == test.skip_return_code) {
    return {.status = Status::kSkipped, .reason = fmt::format("SKIP_RETURN_CODE={}", exit.code)};
  }

  bool succeeded = exit.code == 0;
  std::string reason;
  if (matches.fail) {
    succeeded = false;
    reason = "Error regular expression found in output. Regex=[" + *matches.fail + "]";
  } else if (matches.pass) {
    succeeded = true;
    reason = "Required regular expression found. Regex=[" + *matches.pass + "]";
  } else if (!test.pass_patterns.empty()) {
    succeeded = false;
    reason = "Required regular expression not found. Regex=[";
    for (const std::string& pattern : test.pass_patterns) reason += pattern + "\n";
    reason += "]";
  }
  if (succeeded == test.will_fail)
    return {.status = Status::kFailed, .cause = Cause::kTest, .reason = reason, .exit_code = exit.code};
  return {.status = Status::kPassed, .reason = reason, .inverted = test.will_fail};
}

}  // namespace testberth::judge
