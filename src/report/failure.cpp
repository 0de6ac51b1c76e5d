#include "report/failure.h"

#include "base/regex_literal.h"
#include "base/text.h"
#include "model/vocabulary.h"
#include "report/ctest_words.h"

namespace testberth::report {
namespace {

struct CauseWords {
  std::string what;
  std::string advice;
};

CauseWords own_verdict_words(const Verdict& verdict) {
  const std::string advice = "Read its output, or run it by itself.";
  if (!verdict.reason.empty()) return {verdict.reason, advice};
  if (verdict.exit_code == 0) return {"It exited with 0, which was not expected of it.", advice};
  return {fmt::format("It exited with {}.", verdict.exit_code), advice};
}

CauseWords timeout_words(const Ended* end, const Vocabulary& words) {
  std::string what = "It timed out";
  if (end != nullptr) what += " after " + format_duration(end->measurement.running_seconds());
  if (end != nullptr && end->hang) what += fmt::format(". {}", activity_words(end->hang->activity));
  return {what + ".",
          fmt::format("See where it was when its time ran out. If it is only slow, raise its {}.", words.timeout)};
}

CauseWords cause_words(const Verdict& verdict, const Ended* end, const Vocabulary& words) {
  if (verdict.status == Status::kNotRun)
    return {"It was not run. " + verdict.reason, "Build what it needs, or mend the test that it depends on."};
  switch (verdict.cause) {
    case Cause::kDeviceOom:
      return {"It ran out of GPU memory.", "Make it smaller, or see what else uses the GPU."};
    case Cause::kHostOom:
      return {"It ran out of host memory.", "Make it smaller, or give the machine or container more memory."};
    case Cause::kDeviceLost:
      return {"It lost the GPU.", "Look for a kernel that hangs or faults, and for a reset in the system's log."};
    case Cause::kDeviceBusy:
      return {"The GPU was busy.", "See what else has the GPU open, and whether that is in an exclusive mode."};
    case Cause::kDeviceFault:
      return {"Its code faulted on the GPU.", "Run it under its API's memory checker or validation layer."};
    case Cause::kNoDevice:
      return {"It found no GPU.", "Check the driver: `testberth devices` shows what there is."};
    case Cause::kUnsupported:
      return {"The GPU or its driver lacks something that it needs.",
              "Say what it requires in the settings, and it is skipped where that is missing."};
    case Cause::kPortBusy:
      return {"A port that it wanted was taken.", "If another test has it, `testberth why` names that test."};
    case Cause::kNoSpace:
      return {"It ran out of disk space or shared memory.",
              "Free some. In Docker, /dev/shm has 64 MiB unless --shm-size gives it more."};
    case Cause::kSanitizer:
      return {"A sanitizer found a defect in it.", "Its output has the report, with the stack."};
    case Cause::kTimeout:
      return timeout_words(end, words);
    case Cause::kCrash:
      return {verdict.signal == 0 ? "It crashed." : fmt::format("It crashed: {}.", status_word(verdict)),
              "Run it under a debugger or a sanitizer."};
    case Cause::kInterrupted:
      return {"The run ended before it had a verdict.", "Run it again."};
    default:
      return own_verdict_words(verdict);
  }
}

std::string quoted_for_shell(std::string_view word) {
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + "'";
}

std::string rerun_command(const ListedTest& test, SuiteKind kind) {
  const std::string& name = test.ctest_name();
  const bool is_printable = printable(name) == name;
  if (kind == SuiteKind::kCommands) return is_printable ? name : "";
  if (kind == SuiteKind::kPytest) return is_printable ? "pytest " + quoted_for_shell(name) : "";
  const char* program = kind == SuiteKind::kMeson ? "testberth meson" : "testberth";
  if (!is_printable) return fmt::format("{0} -I {1},{1} --output-on-failure", program, test.number);
  return fmt::format("{} -R {} --output-on-failure", program, quoted_for_shell("^" + regex_literal(name) + "$"));
}

const Ended* end_of(const AttemptRecord& attempt) {
  return attempt.end ? &*attempt.end : nullptr;
}

}  // namespace

std::string_view activity_words(Activity activity) {
  if (activity == Activity::kOther) return "Whether it was computing was not measured";
  if (activity == Activity::kComputing) return "It was computing";
  return activity == Activity::kWaitingOnGpu ? "It was waiting on the GPU" : "It was asleep";
}

Problem failure_of(const RunRecord& run, TestId id) {
  const TestRecord& test = run.tests[id];
  const Verdict verdict = test.verdict();
  static const Outcome kNeverRan;
  const Outcome& last = test.outcomes.empty() ? kNeverRan : test.decisive();
  const Ended* end = last.result ? end_of(run.attempt_of(last)) : nullptr;

  const CauseWords words = cause_words(verdict, end, vocabulary_of(run.began));
  const bool has_cause =
      verdict.status == Status::kFailed && verdict.cause != Cause::kTest && verdict.cause != Cause::kNone;
  Problem problem{.is_error = true,
                  .kind = std::string(has_cause ? name_of(verdict.cause) : name_of(verdict.status)),
                  .subject = printable(test.listed.name),
                  .what = printable(trim(words.what)),
                  .advice = words.advice,
                  .command = run.policy().is_suite ? rerun_command(test.listed, run.began.suite_kind) : "",
                  .test = id,
                  .is_verdict = true};
  if (last.result && last.result->evidence.cause == verdict.cause)
    problem.evidence = printable(last.result->evidence.text);
  if (end != nullptr && end->hang) problem.evidence = printable(end->hang->where);
  return problem;
}

}  // namespace testberth::report
