#include "attempt/diagnosis.h"

#include <algorithm>
#include <csignal>

#include "core/text.h"
#include "judge/evidence.h"

namespace testberth::attempt {
namespace {

// A program passes when it has skipped some of its cases, and those may be the ones that would fail.
Evidence skip_for_want_of_gpus(Site& site, std::string_view output) {
  const Evidence found = to_lower(output).find("skip") == std::string::npos ? Evidence() : site.rules.scan(output);
  return found.cause == Cause::kNoDevice ? found : Evidence();
}

}  // namespace

void diagnose(Site& site, const Test& test, const Signs& signs, Ended& ended) {
  const auto went_wrong = [](const CaseResult& result) { return result.verdict.went_wrong(); };
  const auto worst = std::ranges::find_if(ended.cases, went_wrong);
  if (!ended.verdict.went_wrong() && worst != ended.cases.end()) ended.verdict = worst->verdict;
  if (!ended.verdict.went_wrong()) {
    if (signs.could_have_more_gpus) ended.evidence = skip_for_want_of_gpus(site, signs.output);
    return;
  }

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
