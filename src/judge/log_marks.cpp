#include "judge/log_marks.h"

#include <algorithm>

namespace testberth::judge {
namespace {

using MarkKind = Mark::Kind;
constexpr size_t kNowhere = std::string_view::npos;

bool is_decimal(char c) {
  return c >= '0' && c <= '9';
}

// Each of these takes something from the front of `text`, if it is there.

bool skip(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

void skip_all(std::string_view& text, char c) {
  while (text.starts_with(c)) text.remove_prefix(1);
}

// In `shape`, 0 stands for any digit.
bool skip_shape(std::string_view& text, std::string_view shape) {
  const auto fits = [](char c, char wanted) { return wanted == '0' ? is_decimal(c) : c == wanted; };
  return std::ranges::equal(text.substr(0, shape.size()), shape, fits) && skip(text, text.substr(0, shape.size()));
}

int take_number(std::string_view& text) {
  int number = 0;
  for (; !text.empty() && is_decimal(text.front()) && number < 100'000'000; text.remove_prefix(1))
    number = 10 * number + (text.front() - '0');
  return number;
}

std::string_view up_to(std::string_view text, std::string_view end) {
  return text.substr(0, text.find(end));
}

std::optional<std::string_view> after_stamp(std::string_view text) {
  const bool is_bracketed = skip(text, "[");
  if (skip_shape(text, "0000-00-00") && !skip(text, "T") && !skip(text, " ")) return std::nullopt;
  if (!skip_shape(text, "00:00:00")) return std::nullopt;
  if (skip(text, ".") || skip(text, ",")) take_number(text);
  if (!skip(text, "Z") && !skip_shape(text, "+00:00")) skip_shape(text, "-00:00");
  if (is_bracketed && !skip(text, "]")) return std::nullopt;
  if (!text.empty() && !skip(text, " ") && !skip(text, ": ")) return std::nullopt;
  for (const std::string_view stream : {"00O ", "00E ", "00O+", "00E+"}) skip_shape(text, stream);  // GitLab's
  return text;
}

// "Test  #3: name ......   Passed    0.01 sec"
Mark result_mark(std::string_view text) {
  skip_all(text, ' ');
  const int number = skip(text, "#") ? take_number(text) : 0;
  const size_t dots = text.find(" ..");
  if (number == 0 || !text.starts_with(": ") || dots == kNowhere || dots < 2) return {};
  const std::string_view result = text.substr(dots);
  const bool failed = result.find("***") != kNowhere && result.find("***Skipped") == kNowhere;
  return {failed ? MarkKind::kFail : MarkKind::kPass, text.substr(2, dots - 2), number};
}

Mark numbered_mark(std::string_view text) {
  const int number = take_number(text);
  if (skip(text, "% tests passed")) return {MarkKind::kEnd};
  if (skip(text, " - ") && text.find(" (") != kNowhere)
    return {MarkKind::kRecap, text.substr(0, text.rfind(" (")), number};
  if (!skip(text, "/") || take_number(text) == 0) return {};
  if (skip(text, " Testing: ")) return {MarkKind::kEntry, text, number};
  return skip(text, " Test") ? result_mark(text) : Mark();
}

// "==== FAILURES ===="
Mark section_mark(std::string_view line) {
  const bool is_of_passes = line.find("= PASSES =") != kNowhere || line.find("= XFAILURES =") != kNowhere;
  return {is_of_passes ? MarkKind::kPasses : MarkKind::kEnd};
}

// "____ name ____"
Mark title_mark(std::string_view text) {
  skip_all(text, '_');
  if (!skip(text, " ") || !text.ends_with("__")) return {};
  if (!skip(text, "ERROR at setup of ")) skip(text, "ERROR at teardown of ");
  return {MarkKind::kStart, text.substr(0, text.rfind(' '))};
}

MarkKind pytest_verdict(std::string_view word) {
  if (word == "PASSED" || word == "SKIPPED" || word == "XFAIL") return MarkKind::kPass;
  return word == "FAILED" ? MarkKind::kFail : MarkKind::kNone;
}

// "file.py::name PASSED", whose verdict comes on a later line if the test prints.
Mark pytest_progress_mark(std::string_view line) {
  const std::string_view word = up_to(line, " ");
  const size_t colons = word.find(':');
  if (colons == kNowhere || !word.substr(0, colons).ends_with(".py") || !word.substr(colons).starts_with("::"))
    return {};
  const MarkKind verdict = pytest_verdict(up_to(line.substr(std::min(word.size() + 1, line.size())), " "));
  return {verdict == MarkKind::kNone ? MarkKind::kStart : verdict, word.substr(colons + 2)};
}

Mark pytest_mark(std::string_view line) {
  if (line.starts_with("FAILED ") || line.starts_with("ERROR ")) {
    const std::string_view id = up_to(line, " - ");
    if (const size_t colons = id.find(".py::"); colons != kNowhere) return {MarkKind::kRecap, id.substr(colons + 5)};
  }
  const MarkKind verdict = pytest_verdict(up_to(line, " "));
  return verdict == MarkKind::kNone ? pytest_progress_mark(line) : Mark{verdict};
}

}  // namespace

std::string_view without_time_stamp(std::string_view line) {
  if (const auto rest = after_stamp(line)) {
    line = *rest;
  } else if (const size_t tab = line.find('\t'); tab != kNowhere) {
    // `gh run view --log` puts the job and the step in front.
    if (const size_t second = line.find('\t', tab + 1); second != kNowhere)
      line = after_stamp(line.substr(second + 1)).value_or(line);
  }
  skip(line, "##[error]");
  // MSBuild numbers the lines of each project.
  if (std::string_view rest = line; take_number(rest) > 0 && skip(rest, ">")) return rest;
  return line;
}

std::optional<NumberedLine> as_numbered(std::string_view line) {
  const int number = take_number(line);
  if (number == 0 || !skip(line, ": ")) return std::nullopt;
  return NumberedLine{number, line};
}

Mark ctest_mark(std::string_view line) {
  if (!line.empty() && is_decimal(line.front())) return numbered_mark(line);
  if (skip(line, "Start ")) {
    skip_all(line, ' ');
    const int number = take_number(line);
    return number > 0 && skip(line, ": ") ? Mark{MarkKind::kStart, line, number} : Mark();
  }
  if (!skip(line, "Test ")) return {};
  if (line == "Passed." || line == "Pass Reason:") return {MarkKind::kPass};
  if (line == "Failed." || line == "Fail Reason:") return {MarkKind::kFail};
  return line.starts_with("project ") ? Mark{MarkKind::kEnd} : result_mark(line);
}

Mark case_mark(std::string_view line) {
  if (skip(line, "[ RUN      ] ") || skip(line, "=== RUN   ")) return {MarkKind::kStart, line, 0, true};
  if (skip(line, "[       OK ] ") || skip(line, "[  SKIPPED ] ") || skip(line, "--- PASS: ") ||
      skip(line, "--- SKIP: "))
    return {MarkKind::kPass, up_to(line, " "), 0, true};
  if (skip(line, "[  FAILED  ] ") || skip(line, "--- FAIL: ")) return {MarkKind::kFail, up_to(line, " "), 0, true};
  if (line.ends_with(" stdout ----") && skip(line, "---- ")) return {MarkKind::kStart, up_to(line, " stdout ----")};
  if (line.starts_with("test result: ")) return {MarkKind::kEnd};
  if (line.starts_with("__")) return title_mark(line);
  if (line.starts_with("===") && line.ends_with("===") && line.find(' ') != kNowhere) return section_mark(line);
  return pytest_mark(line);
}

}  // namespace testberth::judge
