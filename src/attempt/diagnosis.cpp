#include "attempt/diagnosis.h"

#include <algorithm>
#include <csignal>

#include "judge/evidence.h"

namespace testberth::attempt {

void diagnose(Site& site, const Test& test, const Signs& signs, Ended& ended) {
  const auto went_wrong = [](const CaseResult& result) { return result.verdict.went_wrong(); };
  const auto worst = std::ranges::find_if(ended.cases, went_wrong);
  if (!ended.verdict.went_wrong() && worst != ended.cases.end()) ended.verdict = worst->verdict;
  if (!ended.verdict.went_wrong()) return;

  const judge::Exit& exit = signs.exit;
  Evidence& found = ended.evidence = judge::oom_kill_evidence(exit, site.run.oom_kills(true) > signs.oom_kills_before);

  // Others than the kernel kill for memory too, and to run a compiler again hides nothing.
  if (found.cause == Cause::kNone && test.role == Role::kCompile && exit.signal == SIGKILL)
    found = {Cause::kHostOom, "it got SIGKILL"};
  if (found.cause == Cause::kNone) found = judge::refusal_evidence(ended.measurement, site.run.devices().all());
  if (found.cause == Cause::kNone) found = site.rules.scan(signs.output);
  const bool explains_failure =
      ended.verdict.status == Status::kFailed && !exit.timed_out && !(test.will_fail && exit.signal == 0);
  if (explains_failure && found.cause != Cause::kNone) ended.verdict.cause = found.cause;
}

}  // namespace testberth::attempt
