#include "judge/verdict.h"

namespace testberth::judge {

namespace {

// To meson a crash is a failure like any other, which should_fail turns into a pass. An error stays one.
Verdict mesons_verdict(const Test& test, const Exit& exit, const Matches& matches) {
  const TapResult& tap = matches.tap;
  constexpr int kSkipCode = 77;
  constexpr int kErrorCode = 99;
  Verdict failure{Status::kFailed, exit.signal != 0 ? Cause::kCrash : Cause::kTest, "", exit.signal, exit.code};
  bool has_failed = exit.signal != 0 || exit.code != test.success_code || matches.fail;
  if (test.convention == Convention::kMesonTap) {
    const bool has_bad_exit = exit.signal != 0 || exit.code != 0;
    has_failed = tap.kind == TapResult::Kind::kFailed;
    if (tap.kind >= TapResult::Kind::kFailed) failure.reason = tap.reason;
    if (tap.kind == TapResult::Kind::kBroken || (has_bad_exit && !has_failed)) return failure;
    if (tap.kind == TapResult::Kind::kSkipped) return {.status = Status::kSkipped, .reason = tap.reason};
  } else if (has_failed && exit.code == kSkipCode) {
    return {.status = Status::kSkipped, .reason = "It exited with 77."};
  } else if (has_failed && exit.code == kErrorCode) {
    return failure;
  }
  return has_failed == test.will_fail ? Verdict{.status = Status::kPassed, .inverted = has_failed} : failure;
}

// A skip takes both its words and its exit code, which in older releases is the number of failures.
Verdict catch2s_verdict(const Exit& exit, const Matches& matches) {
  constexpr int kAllSkipped = 4;
  if (matches.skip && exit.code == kAllSkipped) return {.status = Status::kSkipped, .reason = "SKIP"};
  if (exit.code == 0 && !matches.fail) return {.status = Status::kPassed};
  return {Status::kFailed, Cause::kTest, matches.fail ? "Catch2 did not find this case." : "", 0, exit.code};
}

}  // namespace

Verdict verdict_of(const Test& test, const Exit& exit, const Matches& matches) {
  if (exit.timed_out) return {.status = Status::kFailed, .cause = Cause::kTimeout};
  if (test.convention == Convention::kMeson || test.convention == Convention::kMesonTap)
    return mesons_verdict(test, exit, matches);
  if (test.convention == Convention::kCatch2 && exit.signal == 0) return catch2s_verdict(exit, matches);
  if (exit.signal != 0)
    return {.status = Status::kFailed, .cause = Cause::kCrash, .signal = exit.signal, .exit_code = exit.code};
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
