#include "report/page.h"

#include <algorithm>

#include "base/text.h"
#include "report/attempt_log.h"
#include "report/bottleneck_words.h"
#include "report/device_report.h"
#include "report/html_text.h"
#include "report/log_excerpt.h"
#include "report/memory_summary.h"
#include "report/page_details.h"
#include "report/page_files.h"
#include "report/page_holds.h"
#include "report/summary.h"

namespace testberth::report {
namespace {

// For all the data but the logs of failures. What the tables leave of it goes to the parts that can be thinned.
constexpr size_t kDataBudget = 4'600'000;
constexpr size_t kMostPlainProblems = 50;

using Members = std::vector<std::pair<std::string_view, JsonText>>;

// The names stand once, and not in each of 10,000 rows.
JsonText table_json(std::string_view columns, const JsonText& rows) {
  return JsonText::object({{"columns", JsonText::array_of(split(columns, ' '))}, {"rows", rows}});
}

JsonText answer_json(const RunRecord& run, const Summary& summary) {
  const auto row = [](const Problem& it) {
    return JsonText::array({it.is_error, it.is_verdict, it.kind, it.subject, it.what, it.advice, it.evidence,
                            it.command, JsonText::array_of(it.lines_to_add), it.test});
  };
  return JsonText::object(
      {{"tone", name_of(summary.tone)},
       {"headline", summary.headline},
       {"counts", summary.counts},
       {"bottleneck", JsonText::array_of(bottleneck_lines(run))},
       {"problems", table_json("isError isVerdict kind subject what advice evidence command linesToAdd test",
                               JsonText::array_of(summary.problems, row))}});
}

std::string log_folder_of(const RunRecord& run) {
  const auto first = std::ranges::find_if(run.attempts, has_log);
  return first == run.attempts.end() ? "" : first->log.substr(0, first->log.rfind('/') + 1);
}

std::string_view run_ending_word(const RunRecord& run) {
  if (!run.ended) return "killed";
  if (!run.interrupted) return "";
  if (run.interrupt_signal != 0) return "signal";
  return run.began.deadline ? "deadline" : "stop-time";
}

JsonText run_json(const RunRecord& run) {
  const RunBegan& began = run.began;
  return JsonText::object(
      {{"directory", began.directory},
       {"site", began.site},
       {"job", began.job},
       {"role", name_of(began.role)},
       {"unixTime", began.unix_time},
       {"seconds", run.seconds},
       {"ending", run_ending_word(run)},
       {"gpus", gpus_in_short(run)},
       {"logFolder", log_folder_of(run)},
       {"deadline", began.deadline ? JsonText::object({{"at", began.deadline->at}, {"length", began.deadline->length}})
                                   : JsonText()}});
}

JsonText devices_json(const RunRecord& run) {
  const std::vector<const Device*> gpus = run.gpus();
  const auto row = [&](const DeviceRecord& it) {
    const bool is_shown = it.device.is_granted && std::ranges::find(gpus, &it.device) != gpus.end();
    return JsonText::array(
        {it.device.name, it.device.capacity(), it.limit, it.device.shares_host_memory, is_shown, it.lost_at});
  };
  return table_json("name capacity limit sharesHostMemory isShown lostAt", JsonText::array_of(run.devices, row));
}

std::string_view change_in_verdict(const TestRecord& test, const Verdict& now) {
  const std::string earlier = test.earlier_track().verdicts;
  if (earlier.empty()) return "";
  if (earlier.back() == TrackRecord::kFailed) return now.status == Status::kPassed ? "mended" : "";
  return now.status == Status::kFailed && now.cause != Cause::kInterrupted ? "new-failure" : "";
}

std::string verdicts_if_flaky(const TestRecord& test) {
  const TrackRecord track = test.track();
  return track.alternates() || track.count(TrackRecord::kPassedOnRepeat) > 0 ? track.verdicts : "";
}

JsonText tests_json(const RunRecord& run) {
  const auto row = [&](const TestRecord& test) {
    const ListedTest& listed = test.listed;
    const Verdict verdict = test.verdict();
    const Measurement& measured = run.measurement_of(test);
    const bool has_run = !test.outcomes.empty() && run.attempt_of(test.decisive()).launched;
    return JsonText::array(
        {listed.id(), listed.name, join(listed.labels, " "), name_of(verdict.status),
         verdict.cause == Cause::kNone || verdict.cause == Cause::kTest ? "" : name_of(verdict.cause), verdict.reason,
         has_run && run.attempt_of(test.decisive()).end ? JsonText(test.seconds()) : JsonText(), measured.gpu(),
         measured.devices.empty() ? "" : name_of(measured.devices.front().gauge), measured.host,
         JsonText::array_of(test.outcomes, [](const Outcome& one) { return JsonText(one.attempt); }),
         has_run ? JsonText(test.decisive().attempt) : JsonText(), change_in_verdict(test, verdict),
         verdicts_if_flaky(test)});
  };
  return table_json("id name labels status cause reason seconds gpu gauge host attempts decisive change flakyVerdicts",
                    JsonText::array_of(run.tests, row));
}

// Those that started after it, as pairs of a distance from it and a count. Mostly that is one pair, however many
// tests run at once. The page finds the earlier ones from their own lists.
JsonText later_neighbours(const AttemptRecord& attempt, AttemptId own) {
  std::vector<AttemptId> ids = attempt.neighbours;
  std::ranges::sort(ids);
  std::vector<size_t> ranges;
  for (const AttemptId id : ids) {
    if (id <= own) continue;
    if (ranges.empty() || ranges[ranges.size() - 2] + ranges.back() != id - own)
      ranges.insert(ranges.end(), {id - own, 0});
    ++ranges.back();
  }
  return JsonText::array_of(ranges);
}

std::vector<std::string> remarks_on(const AttemptRecord& attempt, const Outcome& outcome) {
  std::vector<std::string> remarks;
  if (outcome.is_void_or_evicted()) remarks.push_back(fmt::format("It does not count: {}.", rerun_reason(outcome)));
  if (!outcome.grounds.lack.empty())
    remarks.push_back(fmt::format("Its sign of a lack: {}. Measured: {}.", outcome.grounds.sign, outcome.grounds.lack));
  if (attempt.has_gpus_alone) remarks.emplace_back("It had its GPU to itself.");
  if (attempt.alone) remarks.emplace_back("It was run alone.");
  if (attempt.with_barriers) remarks.emplace_back("It was run with a barrier after each dispatch and transfer.");
  if (attempt.tests.size() > 1)
    remarks.push_back(fmt::format("One process ran {} cases; the figures are its.", attempt.tests.size()));
  if (!attempt.peer_neighbours.empty())
    remarks.push_back(fmt::format("Other jobs ran {}.", some_of(attempt.peer_neighbours)));
  if (!attempt.end) return remarks;

  const Ended& end = *attempt.end;
  if (outcome.result && !outcome.result->evidence.text.empty())
    remarks.push_back("Evidence: " + outcome.result->evidence.text);
  if (end.measurement.was_starved() && end.measurement.cpu_wait_seconds >= 1)
    remarks.push_back(fmt::format("It waited {} for a CPU.", format_duration(*end.measurement.cpu_wait_seconds)));
  if (end.hang)
    remarks.push_back(fmt::format("{} when its time ran out: {}", activity_words(end.hang->activity), end.hang->where));
  for (const std::string& complaint : end.validation.value_or(ValidationMessages()).first)
    remarks.push_back("Validation: " + complaint);
  if (!end.output) return remarks;
  if (end.output->longest_silence >= 10) {
    remarks.push_back(fmt::format("Its longest silence was {}, from {} on.",
                                  format_duration(end.output->longest_silence),
                                  format_duration(end.output->silence_began)));
  }
  if (end.output->was_buffered)
    remarks.emplace_back("Its output was buffered, so lines may be older than their times.");
  if (end.output->left_out > 0)
    remarks.push_back(fmt::format("{} of its output is not in its log.", format_size(end.output->left_out)));
  return remarks;
}

// A status calls it a failure, but the run's end is not the test's fault.
std::string_view drawn_outcome(const Outcome& outcome, const Span& span) {
  const bool is_cut_off = !outcome.result || outcome.result->verdict.cause == Cause::kInterrupted;
  return is_cut_off && !outcome.is_void_or_evicted() ? "cut-off" : span.outcome;
}

JsonText attempts_json(const RunRecord& run, const std::vector<Span>& spans) {
  const std::string folder = log_folder_of(run);
  const auto pair = [](const auto& both) {
    const auto& [first, second] = both;
    return JsonText::array({first, second});
  };
  std::vector<JsonText> rows;
  for (AttemptId id = 0; id < spans.size(); ++id) {
    const AttemptRecord& attempt = run.attempts[id];
    const Span& span = spans[id];
    const std::string log =
        has_log(attempt) ? attempt.log.substr(attempt.log.starts_with(folder) ? folder.size() : 0) : "";
    // A batch goes by the case that gives it its colour.
    const Outcome& outcome = run.gravest_outcome_of(attempt);
    const TestId test = outcome.result ? outcome.result->test : attempt.tests.front();
    rows.push_back(JsonText::array(
        {test, attempt.launched ? 1 : 0, span.begin, span.end, span.slot, drawn_outcome(outcome, span), span.host,
         JsonText::array_of(span.gpus, pair), JsonText::array_of(span.holds, pair), page_held_pools(run, attempt, span),
         later_neighbours(attempt, id), JsonText::array_of(remarks_on(attempt, outcome)), log}));
  }
  return table_json("test launched begin end slot outcome host gpus holds heldIn later remarks log",
                    JsonText::array(rows));
}

JsonText steps_json(const RunRecord& run) {
  const auto row = [](const Step& it) {
    return JsonText::array({it.name, it.start, it.seconds, it.has_ended, it.exit_code, it.output_bytes, it.host_bytes,
                            it.usual_seconds, it.usual_output_bytes});
  };
  return table_json("name begin seconds hasEnded exitCode output host usualSeconds usualOutput",
                    JsonText::array_of(run.began.steps, row));
}

JsonText compiles_json(const RunRecord& run) {
  const auto row = [](const Compile& it) {
    return JsonText::array({it.source.empty() ? it.product : it.source, it.succeeded, it.seconds, it.held_seconds,
                            it.attempts, it.host_bytes, it.product_bytes});
  };
  return table_json("name succeeded seconds held attempts host size", JsonText::array_of(run.compiles, row));
}

JsonText page_data(const RunRecord& run, const Summary& summary, const TrendOf& trend_of) {
  const std::vector<Span> spans = spans_of(run);
  Members data;
  size_t room = kDataBudget;
  const auto add = [&](std::string_view name, JsonText value) {
    room -= std::min(room, value.text().size());
    data.emplace_back(name, std::move(value));
  };
  add("run", run_json(run));
  add("answer", answer_json(run, summary));
  add("devices", devices_json(run));
  add("tests", tests_json(run));
  add("attempts", attempts_json(run, spans));
  add("steps", steps_json(run));
  add("compiles", compiles_json(run));
  add("curves", page_curves(run, spans, room / 3));
  add("allocations", page_allocations(run, room / 3));
  add("trends", page_trends(run, trend_of, room / 2));
  add("logs", page_logs(run, room));
  add("stacks", page_stacks(run));
  return JsonText::object(data);
}

// For a viewer that runs no scripts, as some CI servers are.
std::string plain_answer(const RunRecord& run, const Summary& summary) {
  std::string html = fmt::format("<h1>{}</h1><p>{}</p>", summary.headline, summary.counts);
  for (const std::string& line : bottleneck_lines(run)) html += fmt::format("<p>{}</p>", html_text(line));
  for (size_t i = 0; i < std::min(summary.problems.size(), kMostPlainProblems); ++i) {
    const Problem& problem = summary.problems[i];
    html += fmt::format("<p><b>{}</b> ({}): {} {}</p>", html_text(problem.subject), problem.kind,
                        html_text(problem.what), html_text(problem.advice));
    if (!problem.lines_to_add.empty())
      html += fmt::format("<pre>{}</pre>", html_text(join(problem.lines_to_add, "\n")));
  }
  return html;
}

}  // namespace

std::string page_report(const RunRecord& run, const std::vector<Finding>& findings, const TrendOf& trend_of) {
  const Summary summary = summary_of(run, findings);
  return fmt::format(fmt::runtime(page_template()), fmt::arg("title", summary.headline),
                     fmt::arg("style", page_style()), fmt::arg("answer", plain_answer(run, summary)),
                     fmt::arg("data", page_data(run, summary, trend_of).text()), fmt::arg("script", page_script()));
}

}  // namespace testberth::report
