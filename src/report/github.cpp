#include "report/github.h"

#include <algorithm>
#include <filesystem>

#include "base/paths.h"
#include "base/text.h"
#include "report/bottleneck_words.h"
#include "report/device_report.h"
#include "report/html_text.h"
#include "report/log_excerpt.h"

namespace testberth::report {
namespace {

constexpr size_t kMostAnnotations = 10;  // of each level; GitHub drops the others of a step
constexpr size_t kMostInSummary = 50;
constexpr size_t kSummaryBudget = 300'000;
constexpr size_t kShownLines = 20;
constexpr size_t kSearchedLines = 100;
constexpr size_t kRankedTests = 5;
constexpr size_t kLongestField = 2000;

std::string shortened(const std::string& text) {
  return text.size() <= kLongestField ? text : printable(text.substr(0, kLongestField)) + "...";
}

// Users' text goes only into blocks of HTML, inside which no Markdown is read.
std::string in_tag(std::string_view tag, const std::string& text) {
  return text.empty() ? "" : fmt::format("<{0}>{1}</{0}>", tag, html_text(text));
}

std::string problem_block(const RunRecord& run, const Problem& problem) {
  std::string html = fmt::format("<p>{} <b>{}</b> {}<br>{}<br>{}</p>", problem.is_error ? "❌" : "⚠️", problem.kind,
                                 in_tag("code", shortened(problem.subject)), html_text(shortened(problem.what)),
                                 in_tag("i", shortened(problem.advice)));
  html += in_tag("pre", shortened(problem.evidence)) + in_tag("pre", shortened(join(problem.lines_to_add, "\n")));
  const std::string output =
      problem.is_verdict ? join(last_lines(run, run.tests[*problem.test], kShownLines), "\n") : "";
  if (!output.empty())
    html += "<details><summary>The end of its output</summary>" + in_tag("pre", output) + "</details>";
  return html + "\n\n";
}

std::string folded_table(std::string_view title, const std::vector<std::string>& columns, const std::string& rows) {
  if (rows.empty()) return "";
  return fmt::format("<details><summary>{}</summary><table><tr><th>{}</th></tr>{}</table></details>\n\n", title,
                     join(columns, "</th><th>"), rows);
}

std::string table_row(const std::string& name, const std::vector<std::string>& figures) {
  return fmt::format("<tr><td>{}</td><td align=\"right\">{}</td></tr>", in_tag("code", shortened(printable(name))),
                     join(figures, "</td><td align=\"right\">"));
}

std::string size_or_unknown(const std::optional<Bytes>& bytes) {
  return bytes ? format_size(*bytes) : "not measured";
}

template <class Rank>
std::string top_tests(const RunRecord& run, std::string_view title, const Rank& rank) {
  std::vector<const TestRecord*> tests;
  for (const TestRecord& test : run.tests) {
    if (run.measurement_of(test).host) tests.push_back(&test);
  }
  std::ranges::stable_sort(tests, std::greater(), [&](const TestRecord* test) { return rank(*test); });
  tests.resize(std::min(tests.size(), kRankedTests));
  std::string rows;
  for (const TestRecord* test : tests) {
    const Measurement& measured = run.measurement_of(*test);
    rows += table_row(test->listed.name,
                      {format_duration(test->seconds()), measured.gpu() == 0 ? "none" : size_or_unknown(measured.gpu()),
                       size_or_unknown(measured.host)});
  }
  return folded_table(title, {"Name", "Time", "GPU memory", "Host memory"}, rows);
}

std::string steps_table(const RunRecord& run) {
  std::string rows;
  for (size_t i = 0; i < std::min(run.began.steps.size(), kMostInSummary); ++i) {
    const Step& step = run.began.steps[i];
    rows += table_row(step.name, {format_duration(step.seconds) + (step.has_ended ? "" : " or more"),
                                  step.usual_seconds ? format_duration(*step.usual_seconds) : "not known",
                                  size_or_unknown(step.output_bytes)});
  }
  return folded_table("Steps", {"Name", "Time", "Usual time", "Output"}, rows);
}

std::string command_text(std::string_view text, std::string_view special = "%\r\n") {
  std::string escaped;
  for (const char c : text)
    escaped += special.find(c) == std::string_view::npos ? std::string(1, c) : fmt::format("%{:02X}", int{c});
  return escaped;
}

std::string command_property(std::string_view text) {
  return command_text(text, "%\r\n:,");
}

std::string with_slashes(std::string text) {
  std::ranges::replace(text, '\\', '/');
  return text;
}

// As ",file=F,line=N". GoogleTest, Catch2, doctest and assert() all print FILE:LINE, or FILE(LINE) if MSVC built them.
std::string source_place(const std::vector<std::string>& lines, const std::string& workspace) {
  if (workspace.empty()) return "";
  const bool is_on_a_drive = !workspace.starts_with('/');
  const std::string root = is_on_a_drive              ? with_slashes(workspace) + "/"
                           : workspace.ends_with('/') ? workspace
                                                      : workspace + "/";
  for (const std::string& printed : lines) {
    const std::string line = is_on_a_drive ? with_slashes(printable(printed)) : printed;
    const size_t begin = line.find(root);
    size_t colon = line.find(':', begin == std::string_view::npos ? begin : begin + root.size());
    if (colon == std::string_view::npos) continue;
    if (line[colon - 1] == ')') colon = std::max(line.rfind('(', colon) + 1, begin + root.size() + 1) - 1;
    const auto number = parse_integer(line.substr(colon + 1, line.find_first_of(":)", colon + 1) - colon - 1));
    const auto file =
        std::filesystem::path(line.substr(begin + root.size(), colon - begin - root.size())).lexically_normal();
    if (number > 0 && !file.empty() && *file.begin() != "..")
      return fmt::format(",file={},line={}", command_property(path_text(file)), *number);
  }
  return "";
}

std::string annotation(const RunRecord& run, const Problem& problem, const std::string& workspace) {
  std::vector<std::string> output;
  if (problem.is_verdict) output = last_lines(run, run.tests[*problem.test], kSearchedLines);
  // The log shows the message without the title, so that names its subject too.
  std::string message = fmt::format("{}: {}\n{}", shortened(problem.subject), shortened(problem.what), problem.advice);
  if (!problem.evidence.empty()) message += "\n" + shortened(problem.evidence);
  for (size_t i = output.size() - std::min<size_t>(output.size(), 5); i < output.size(); ++i)
    message += "\n" + output[i];
  return fmt::format("::{} title={}{}::{}\n", problem.is_error ? "error" : "warning",
                     command_property(fmt::format("{} ({})", shortened(problem.subject), problem.kind)),
                     source_place(output, workspace), command_text(CommandDefuser().defused(message)));
}

}  // namespace

std::string github_summary(const RunRecord& run, const Summary& summary) {
  const char* sign = summary.tone == Tone::kGood ? "✅ " : summary.tone == Tone::kBad ? "❌ " : "";
  const std::string gpus = printable(gpus_in_short(run));
  std::string text = fmt::format("\n### {}{}\n\n{}\n\n", sign, summary.headline,
                                 in_tag("p", gpus.empty() ? summary.counts : appended(summary.counts, ", on ", gpus)));
  for (const std::string& line : bottleneck_lines(run)) text += in_tag("p", line) + "\n\n";
  size_t shown = 0;
  for (; shown < std::min(summary.problems.size(), kMostInSummary) && text.size() < kSummaryBudget; ++shown)
    text += problem_block(run, summary.problems[shown]);
  if (shown < summary.problems.size())
    text += fmt::format("And {} more, which the log lists.\n\n", summary.problems.size() - shown);
  const auto size = [&](const TestRecord& test) {
    return std::pair(run.measurement_of(test).gpu().value_or(0), run.measurement_of(test).host);
  };
  return text + top_tests(run, "The largest", size) +
         top_tests(run, "The slowest", [&](const TestRecord& test) { return test.seconds(); }) + steps_table(run);
}

std::string github_annotations(const RunRecord& run, const Summary& summary, const std::string& workspace) {
  std::string lines;
  for (const bool is_error : {true, false}) {
    const auto all = static_cast<size_t>(std::ranges::count(summary.problems, is_error, &Problem::is_error));
    const size_t most = all > kMostAnnotations ? kMostAnnotations - 1 : all;
    size_t shown = 0;
    for (const Problem& problem : summary.problems) {
      if (problem.is_error == is_error && shown++ < most) lines += annotation(run, problem, workspace);
    }
    if (all > most) {
      lines += fmt::format("::{} title=testberth::And {} more, which the log lists.\n", is_error ? "error" : "warning",
                           all - most);
    }
  }
  return lines;
}

std::string CommandDefuser::defused(std::string_view piece) {
  std::string safe;
  for (const char c : piece) {
    if ((c == ':' && follows_first_colon_) || (c == '[' && hashes_ >= 2)) safe += ' ';
    safe += c;
    follows_first_colon_ = c == ':' && line_is_blank_;
    hashes_ = c == '#' ? hashes_ + 1 : 0;
    // The runner trims Unicode's spaces too, so only visible ASCII is sure to begin a line's text.
    line_is_blank_ = c == '\n' || c == '\r' || (line_is_blank_ && (c <= ' ' || c > '~'));
  }
  return safe;
}

}  // namespace testberth::report
