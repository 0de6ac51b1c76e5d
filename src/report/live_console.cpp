#include "report/live_console.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "report/attempt_log.h"
#include "report/ctest_words.h"
#include "report/live_frame.h"
#include "report/memory_summary.h"

namespace testberth::report {
namespace {

constexpr Seconds kFramePeriod = 0.09;
constexpr size_t kLeadWidth = 18;
constexpr size_t kMostFailuresListed = 50;

std::pair<std::string_view, Colour> badge_of(const Verdict& verdict) {
  if (verdict.status == Status::kPassed) return {"PASS", Colour::kGreen};
  if (verdict.status == Status::kSkipped) return {"SKIP", Colour::kYellow};
  if (verdict.status == Status::kDisabled) return {"DISABLED", Colour::kYellow};
  if (verdict.status == Status::kNotRun) return {"NOT RUN", Colour::kRed};
  if (verdict.cause == Cause::kTimeout) return {"TIMEOUT", Colour::kRed};
  if (verdict.cause == Cause::kInterrupted) return {"STOPPED", Colour::kRed};
  return {verdict.signal != 0 ? "CRASH" : "FAIL", Colour::kRed};
}

std::string note_on(const AttemptRecord& attempt, const TestResult& result, Fate fate) {
  if (fate != Fate::kStands) return std::string(rerun_reason(fate, result.evidence.cause));
  const Verdict& verdict = result.verdict;
  if (verdict.status == Status::kFailed && verdict.cause == result.evidence.cause) {
    return fmt::format("{}: {}", name_of(verdict.cause), result.evidence.text);
  }
  if (verdict.signal != 0) return status_word(verdict);
  if (fails_the_run(verdict.status)) return verdict.reason;
  if (!attempt.end) return "";
  const Measurement& measured = attempt.end->measurement;
  std::string note = measured.host ? fmt::format("{:>8} host", format_size(*measured.host)) : "";
  if (!measured.devices.empty()) note += fmt::format("  {:>8} GPU", format_size(measured.devices.front().peak));
  if (measured.held_seconds >= 0.05) note += "  held " + format_duration(measured.held_seconds);
  if (attempt.tests.size() > 1) note += fmt::format("  (batch of {})", attempt.tests.size());
  return note;
}

std::string name_prefix(const RunRecord& run, AttemptId attempt, const Style& style) {
  return style.paint(Colour::kDim, printable(run.name_of(run.attempts[attempt])) + ":") + " ";
}

}  // namespace

void LiveConsole::show(const RunRecord& run, const Event& event) {
  if (std::holds_alternative<RunBegan>(event)) {
    for (const TestRecord& test : run.tests) name_width_ = std::max(name_width_, width_of(printable(test.listed.name)));
    pending_ += style_.wrap(
        style_.paint(Colour::kBold, "Running") + " ", 2,
        fmt::format("{} in {}, {} at a time", count_of(run.tests.size(), "test"), printable(run.began.directory),
                    run.began.jobs == 1 ? "one" : fmt::format("up to {}", run.began.jobs)));
  } else if (const auto* settle = std::get_if<Settle>(&event)) {
    pending_ += lines_.finish(settle->attempt, name_prefix(run, settle->attempt, style_));
    for (const TestRuling& ruling : settle->rulings) {
      const TestRecord& test = run.tests[ruling.test];
      show_result(run, test, ruling.fate == Fate::kStands ? test.decisive() : test.outcome_in(settle->attempt),
                  ruling.fate);
    }
  } else if (const auto* failed = std::get_if<TeardownFailed>(&event)) {
    if (const TestRecord* test = run.failed_by(*failed)) show_result(run, *test, test->decisive(), Fate::kStands);
  } else if (std::holds_alternative<Tick>(event) && run.seconds >= next_frame_) {
    draw(run);
  }
}

void LiveConsole::show_output(const RunRecord& run, AttemptId attempt, std::string_view output) {
  constexpr size_t kMostPending = 1 << 16;
  if (!options_.verbose) return;
  pending_ += lines_.add(attempt, name_prefix(run, attempt, style_), output);
  if (pending_.size() > kMostPending) print_pending();
}

void LiveConsole::warn(const std::string& message) {
  print_pending();
  streams_.error(warning_line(message));
}

std::string LiveConsole::result_line(const RunRecord& run, const TestRecord& test, const Outcome& outcome,
                                     Fate fate) const {
  if (!outcome.result) return "";
  const TestResult& result = *outcome.result;
  const auto [badge, colour] = fate == Fate::kStands || fate == Fate::kRepeated
                                   ? badge_of(result.verdict)
                                   : std::pair<std::string_view, Colour>("AGAIN", Colour::kMagenta);
  const std::string name = printable(test.listed.name);
  std::string line =
      fmt::format("{} {:6.2f}s  {}", style_.paint(colour, fmt::format("{:>8}", badge)), result.seconds, name);
  std::string note = note_on(run.attempt_of(outcome), result, fate);
  std::ranges::replace(note, '\n', ' ');
  if (note.empty()) return line + "\n";

  // Names are never cut here, so that they can be copied. A note that is only a figure gives way to them.
  const size_t padded = std::max(width_of(name), std::min(name_width_, style_.columns / 2));
  if (style_.columns == 0 || kLeadWidth + padded + 2 + width_of(note) < style_.columns) {
    return line + std::string(padded - width_of(name) + 2, ' ') + style_.paint(Colour::kDim, printable(note)) + "\n";
  }
  const bool matters = fate != Fate::kStands || fails_the_run(result.verdict.status);
  return line + "\n" + (matters ? style_.wrap(std::string(10, ' '), 10, printable(note)) : "");
}

void LiveConsole::show_result(const RunRecord& run, const TestRecord& test, const Outcome& outcome, Fate fate) {
  pending_ += result_line(run, test, outcome, fate);
  if (fate != Fate::kStands || !fails_the_run(test.verdict().status)) return;
  ++failures_;
  if (!options_.output_on_failure || options_.verbose) return;
  print_pending();
  print_log(log_of(run, outcome), streams_.out);
}

// The cursor rests at the top of the frame. Erasing from there works even after a resize has rewrapped the lines.
void LiveConsole::draw(const RunRecord& run) {
  next_frame_ = run.seconds + kFramePeriod;
  style_ = current_style_();
  if (style_.columns < 20 || style_.rows < 4) return print_pending();
  const std::vector<std::string> lines = live_frame(run, failures_, style_);
  print_pending(fmt::format("{}\r\x1b[{}A", join(lines, "\n"), lines.size() - 1));
}

void LiveConsole::print_pending(std::string_view frame) {
  streams_.out(fmt::format("{}{}{}", frame_is_shown_ ? "\r\x1b[J" : "", std::exchange(pending_, {}), frame));
  frame_is_shown_ = !frame.empty();
}

void LiveConsole::summarize(const RunRecord& run, const std::vector<Finding>& findings) {
  std::map<Status, size_t> counts;
  std::string failures;
  size_t listed = 0;
  for (const TestRecord& test : run.tests) {
    const Status status = test.verdict().status;
    ++counts[status];
    if (!fails_the_run(status) || !test.decided || ++listed > kMostFailuresListed) continue;
    const AttemptRecord& attempt = run.attempt_of(test.decisive());
    failures += result_line(run, test, test.decisive(), Fate::kStands);
    if (has_output(attempt.log))
      failures += std::string(10, ' ') + style_.paint(Colour::kDim, printable(attempt.log)) + "\n";
  }
  if (listed > kMostFailuresListed) failures += fmt::format("{:>8} {} more\n", "and", listed - kMostFailuresListed);

  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [status, count] : counts)
    parts.push_back(fmt::format("{} {}", count, status == Status::kNotRun ? "not run" : name_of(status)));
  const bool has_failed = run.failed() || fail_the_run(findings);
  const std::string_view title = run.interrupted || !run.ended ? "Interrupted" : has_failed ? "Failed" : "Done";
  pending_ += memory_summary(run, findings, style_) + (failures.empty() ? "" : "\n" + failures) + "\n" +
              style_.wrap(style_.paint(has_failed || !run.complete() ? Colour::kRed : Colour::kGreen, title) + " ", 2,
                          fmt::format("after {}: {}", format_duration(run.seconds),
                                      parts.empty() ? "no tests were found" : join(parts, ", ")));
  print_pending();
}

}  // namespace testberth::report
