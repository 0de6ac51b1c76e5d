#include "findings/blame.h"

#include <algorithm>

#include "base/signals.h"
#include "base/text.h"
#include "model/vocabulary.h"

namespace testberth::findings {
namespace {

struct Suspect {
  std::string name;
  const TestRecord* test = nullptr;  // null for a step
  Seconds seconds = 0;
  std::optional<Seconds> usual;
  std::string evidence;

  // With no history, all of its time counts.
  [[nodiscard]] Seconds excess() const { return seconds - usual.value_or(0); }
};

Suspect suspect_of(const RunRecord& run, const TestRecord& test) {
  Suspect suspect{test.listed.name, &test, 0, run.usual_seconds_of(test)};
  for (const Outcome& outcome : test.outcomes) {
    const AttemptRecord& attempt = run.attempt_of(outcome);
    const Seconds seconds = outcome.result && outcome.result->is_part ? outcome.result->seconds
                            : attempt.end                             ? attempt.end->measurement.running_seconds()
                                                                      : run.seconds - attempt.start;
    if (!attempt.launched || seconds < suspect.seconds) continue;
    suspect.seconds = seconds;
    if (attempt.end && attempt.end->measurement.was_starved())
      suspect.evidence = fmt::format(" It waited for a CPU for {} of that.",
                                     format_duration(attempt.end->measurement.cpu_wait_seconds.value_or(0)));
  }
  return suspect;
}

std::vector<Suspect> suspects_in(const RunRecord& run) {
  constexpr Seconds kStaleness = 5;
  std::vector<Suspect> suspects;
  for (const Step& step : run.began.steps) {
    // The step that this run is a part of would be blamed for its tests' time.
    const Seconds end = step.start + step.seconds;
    const bool encloses_run = !run.tests.empty() && step.start <= 0 &&
                              (step.has_ended ? end > run.seconds / 2 : end > -kStaleness - step.seconds / 25);
    if (encloses_run) continue;
    Suspect& suspect = suspects.emplace_back(Suspect{step.name, nullptr, step.seconds, step.usual_seconds});
    if (step.output_bytes > std::max(kMiB, 2 * step.usual_output_bytes.value_or(0))) {
      suspect.evidence =
          fmt::format(" It printed {}{}.", format_size(step.output_bytes.value_or(0)),
                      step.usual_output_bytes ? ", and usually prints " + format_size(*step.usual_output_bytes) : "");
    }
  }
  // Of a merged run, only the parts that were cut short.
  std::set<std::string> machines;
  for (const AttemptRecord& attempt : run.attempts) {
    const std::optional<TestResult>& result = run.gravest_outcome_of(attempt).result;
    if (!result || result->verdict.cause == Cause::kInterrupted) machines.insert(attempt.machine);
  }
  for (const TestRecord& test : run.tests) {
    if (test.outcomes.empty()) continue;
    const std::string& machine = run.attempt_of(test.decisive()).machine;
    if (machine.empty() || machines.contains(machine)) suspects.push_back(suspect_of(run, test));
  }
  return suspects;
}

// With no history, a suspect must stand out from the tests that finished, and account for a good part of the job's
// time. Otherwise there was simply more work than time.
Seconds late_without_history(const RunRecord& run, const std::vector<Suspect>& suspects) {
  Seconds job = run.seconds;
  for (const Step& step : run.began.steps) job = std::max(job, step.start + step.seconds);
  for (const Step& step : run.began.steps) job = std::max(job, run.seconds - step.start);
  std::vector<Seconds> finished;
  size_t cut_off = 0;
  for (const Suspect& suspect : suspects) {
    if (suspect.test == nullptr) continue;
    const bool was_cut_off = suspect.test->verdict().cause == Cause::kInterrupted;
    was_cut_off ? static_cast<void>(++cut_off) : finished.push_back(suspect.seconds);
  }
  if (finished.empty()) return cut_off > 1 ? std::max(run.seconds + 1, job / 4) : job / 4;
  std::ranges::sort(finished);
  return std::max(job / 4, 3 * finished[(finished.size() - 1) / 2]);
}

std::string ending_of(const RunRecord& run) {
  if (run.job_was_cut && !run.interrupted) return "The job was cut short";
  if (run.began.deadline && run.ended && run.interrupt_signal == 0)
    return fmt::format("The deadline of {} ended the run", format_duration(run.began.deadline->length));
  return run.ended ? "The run was stopped" : "The job was killed";
}

Finding culprit_finding(const RunRecord& run, const Suspect& culprit) {
  const char* kind = culprit.test != nullptr ? "test" : "step";
  const std::string took =
      fmt::format("{}. This {} ran for {}", ending_of(run), kind, format_duration(culprit.seconds));
  const std::string why =
      culprit.usual ? fmt::format(" and usually takes {}, the furthest over of all.", format_duration(*culprit.usual))
                    : ". It has no history, and nothing else is further over its usual time than that.";
  return {FindingKind::kCulprit, culprit.name, took + why + culprit.evidence,
          culprit.test != nullptr
              ? fmt::format("See where its time went with `testberth report --log NAME`, and give it a {}.",
                            vocabulary_of(run.began).timeout)
              : "Look for the delay in that step, and not in what was running at the end."};
}

}  // namespace

void blame_for_time(const RunRecord& run, std::vector<Finding>& findings) {
  const bool is_by_hand = run.interrupt_signal == kBrokenPipeSignal ||
                          (run.interrupt_signal == kInterruptSignal && !run.began.deadline && run.began.job.empty());
  if ((run.ended && !run.interrupted && !run.job_was_cut) || is_by_hand || !run.policy().is_suite) return;
  std::vector<Suspect> suspects = suspects_in(run);
  const Seconds late = late_without_history(run, suspects);
  std::erase_if(suspects, [late](const Suspect& one) {
    return one.usual ? one.excess() <= *one.usual / 4 + 0.1 : one.seconds <= late;
  });
  const auto culprit = std::ranges::max_element(suspects, {}, &Suspect::excess);
  const bool has_culprit = culprit != suspects.end();
  if (has_culprit) findings.push_back(culprit_finding(run, *culprit));

  const std::string advice =
      has_culprit ? fmt::format("Look at {} instead.", culprit->name)
      : run.attempts.empty() && run.began.steps.empty()
          ? "No test had started. Look for a late start, for other jobs that had the memory, or at --test-load."
          : "Nothing stands out as late, so the job needs more time, more parallel tests or more shards.";
  for (const TestRecord& test : run.tests) {
    if (test.verdict().cause != Cause::kInterrupted || (has_culprit && culprit->test == &test)) continue;
    const Suspect cut_off = suspect_of(run, test);
    if (cut_off.usual && cut_off.seconds > 2 * *cut_off.usual + 1) continue;  // it was late itself
    const std::string what =
        test.outcomes.empty() ? "before its turn"
                              : fmt::format("after it had run for {}{}", format_duration(cut_off.seconds),
                                            cut_off.usual ? ", of its usual " + format_duration(*cut_off.usual) : "");
    findings.push_back({FindingKind::kVictim, test.listed.name, fmt::format("{} {}.", ending_of(run), what), advice});
  }
}

}  // namespace testberth::findings
