#include "report/attempt_log.h"

#include <algorithm>
#include <filesystem>

#include "report/console.h"

namespace testberth::report {

Log log_of(const RunRecord& run, const Outcome& outcome) {
  if (!outcome.result) return {run.attempt_of(outcome)};
  return {run.attempt_of(outcome), outcome.result->log_begin, outcome.result->log_end, outcome.result->output_end};
}

Log log_of(const RunRecord& run, const AttemptRecord& attempt) {
  return {.attempt = attempt, .kept_end = log_of(run, run.gravest_outcome_of(attempt)).kept_end};
}

std::string_view kept_in_place_of_log(const Log& log) {
  const AttemptRecord& attempt = log.attempt;
  if (!attempt.end || log.kept_end.empty()) return {};
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(attempt.log, error);
  const bool is_lost = error || size < static_cast<std::uintmax_t>(attempt.end->log_bytes);
  return is_lost ? log.kept_end : std::string_view();
}

bool has_log(const AttemptRecord& attempt) {
  return !attempt.log.empty() && (!attempt.end || attempt.end->has_output);
}

Result<> read_log(const Log& log, const platform::Print& consume) {
  const AttemptRecord& attempt = log.attempt;
  if (const std::string_view kept = kept_in_place_of_log(log); !kept.empty()) {
    consume(kept);
    return {};
  }
  if (!has_log(attempt)) return {};
  size_t offset = 0;
  return platform::read_pieces(attempt.log, [&](std::string_view piece) {
    const size_t begin = std::clamp(log.begin, offset, offset + piece.size());
    const size_t end = std::clamp(log.end, begin, offset + piece.size());
    if (begin < end) consume(piece.substr(begin - offset, end - begin));
    return (offset += piece.size()) < log.end;
  });
}

void print_log(const Log& log, const platform::Print& print) {
  bool ends_in_newline = true;
  const auto read = read_log(log, [&](std::string_view piece) {
    print(piece);
    ends_in_newline = piece.ends_with('\n');
  });
  if (!ends_in_newline) print("\n");
  if (!read) print(warning_line(read.error().message));
}

Result<> print_timed_log(const Log& log, const platform::Print& print) {
  const AttemptRecord& attempt = log.attempt;
  const bool has_times = attempt.end && kept_in_place_of_log(log).empty();
  const OutputFacts facts = has_times ? attempt.end->output.value_or(OutputFacts()) : OutputFacts();
  size_t offset = log.begin;
  bool is_at_line_start = true;
  TRY(read_log(log, [&](std::string_view piece) {
    std::string text;
    while (!piece.empty()) {
      const auto later = std::ranges::upper_bound(facts.arrivals, offset, {}, &OutputFacts::Arrival::offset);
      if (is_at_line_start)
        text += later == facts.arrivals.begin() ? "[       ?] " : fmt::format("[{:8.2f}] ", (later - 1)->seconds);
      const std::string_view line = piece.substr(0, std::min(piece.find('\n'), piece.size() - 1) + 1);
      text += line;
      is_at_line_start = line.ends_with('\n');
      offset += line.size();
      piece.remove_prefix(line.size());
    }
    print(text);
  }));
  if (!is_at_line_start) print("\n");
  for (const std::string& note : attempt.end ? timing_notes(*attempt.end) : std::vector<std::string>())
    print("testberth: " + note + "\n");
  return {};
}

std::vector<std::string> timing_notes(const Ended& end) {
  std::vector<std::string> notes;
  const Measurement& measured = end.measurement;
  if (measured.was_starved())
    notes.push_back(fmt::format("It waited for a CPU for {} of its {}.",
                                format_duration(measured.cpu_wait_seconds.value_or(0)),
                                format_duration(measured.seconds)));
  if (end.output && end.has_output && end.output->longest_silence >= 1)
    notes.push_back(fmt::format("Its longest silence was {}, from {} in.", format_duration(end.output->longest_silence),
                                format_duration(end.output->silence_began)));
  if (end.output && end.output->was_buffered)
    notes.emplace_back(
        "Its output came in buffered bursts, so its times are not those of its lines: try --capture pty.");
  return notes;
}

}  // namespace testberth::report
