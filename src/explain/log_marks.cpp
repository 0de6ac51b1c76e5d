#include "explain/log_marks.h"

#include <algorithm>
#include <cstring>

namespace testberth::explain {
namespace {

using MarkKind = Mark::Kind;
constexpr size_t kNowhere = std::string_view::npos;

bool is_decimal(char c) {
  return c >= '0' && c <= '9';
}

// Every line of a log goes through dozens of these tests. Inlined, each is a compare or two with a constant.
[[gnu::always_inline]] inline bool begins(std::string_view text, std::string_view prefix) {
  return text.size() >= prefix.size() && std::memcmp(text.data(), prefix.data(), prefix.size()) == 0;
}

// Each of the next four takes something from the front of `text`, if it is there.

[[gnu::always_inline]] inline bool skip(std::string_view& text, std::string_view prefix) {
  if (!begins(text, prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

void skip_all(std::string_view& text, char c) {
  while (text.starts_with(c)) text.remove_prefix(1);
}

// In `shape`, 0 stands for a digit. Only the first is checked: the separators tell enough.
[[gnu::always_inline]] inline bool skip_shape(std::string_view& text, std::string_view shape) {
  if (text.size() < shape.size() || !is_decimal(text[shape[0] == '0' ? 0 : 1])) return false;
#pragma GCC unroll 10
  for (size_t i = 0; i < shape.size(); ++i) {
    if (shape[i] != '0' && text[i] != shape[i]) return false;
  }
  text.remove_prefix(shape.size());
  return true;
}

[[gnu::always_inline]] inline int take_number(std::string_view& text) {
  int number = 0;
  for (; !text.empty() && is_decimal(text.front()) && number < 100'000'000; text.remove_prefix(1))
    number = 10 * number + (text.front() - '0');
  return number;
}

template <class End>
std::string_view up_to(std::string_view text, End end) {
  return text.substr(0, text.find(end));
}

[[gnu::always_inline]] inline std::optional<std::string_view> after_stamp(std::string_view text) {
  const bool is_bracketed = skip(text, "[");
  if (skip_shape(text, "0000-00-00") && !skip(text, "T") && !skip(text, " ")) return std::nullopt;
  if (!skip_shape(text, "00:00:00")) return std::nullopt;
  if (skip(text, ".") || skip(text, ","))
    text = {std::ranges::find_if_not(text, [](char c) { return is_decimal(c); }), text.end()};
  if (!skip(text, "Z") && !skip_shape(text, "+00:00")) skip_shape(text, "-00:00");
  if (is_bracketed && !skip(text, "]")) return std::nullopt;
  if (!text.empty() && !skip(text, " ") && !skip(text, ": ")) return std::nullopt;
  // GitLab adds the stream, and whether the line continues the last.
  std::string_view rest = text;
  if (skip_shape(rest, "00") && (skip(rest, "O") || skip(rest, "E")) && (skip(rest, " ") || skip(rest, "+")))
    return rest;
  return text;
}

// "Test  #3: name ......   Passed    0.01 sec"
Mark result_mark(std::string_view text) {
  skip_all(text, ' ');
  const int number = skip(text, "#") ? take_number(text) : 0;
  const size_t dots = text.find(" ..");
  if (number == 0 || !begins(text, ": ") || dots == kNowhere || dots < 2) return {};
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
  if (!line.ends_with("==") || line.find(' ') == kNowhere) return {};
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

MarkKind pytest_verdict(std::string_view text) {
  if (begins(text, "PASSED") || begins(text, "SKIPPED") || begins(text, "XFAIL")) return MarkKind::kPass;
  return begins(text, "FAILED") ? MarkKind::kFail : MarkKind::kNone;
}

// "file.py::name PASSED", whose verdict comes on a later line if the test prints.
Mark pytest_progress_mark(std::string_view line) {
  const auto end = std::ranges::find_if(line, [](char c) { return c == ' ' || c == ':'; });
  std::string_view rest(end, line.end());
  if (!skip(rest, "::") || !std::string_view(line.begin(), end).ends_with(".py")) return {};
  const std::string_view name = up_to(rest, ' ');
  rest.remove_prefix(std::min(name.size() + 1, rest.size()));
  const MarkKind verdict = pytest_verdict(rest);
  return {verdict == MarkKind::kNone ? MarkKind::kStart : verdict, name};
}

Mark pytest_mark(std::string_view line) {
  if (begins(line, "FAILED ") || begins(line, "ERROR ")) {
    const std::string_view id = up_to(line, " - ");
    if (const size_t colons = id.find(".py::"); colons != kNowhere) return {MarkKind::kRecap, id.substr(colons + 5)};
  }
  const MarkKind verdict = pytest_verdict(line);
  return verdict == MarkKind::kNone ? pytest_progress_mark(line) : Mark{verdict};
}

Mark googletest_mark(std::string_view line) {
  if (skip(line, "[ RUN      ] ")) return {MarkKind::kStart, line, 0, true};
  if (begins(line, "[       OK ] ") || begins(line, "[  SKIPPED ] ")) return {MarkKind::kPass, {}, 0, true};
  return begins(line, "[  FAILED  ] ") ? Mark{MarkKind::kFail, {}, 0, true} : Mark();
}

// go's and cargo's.
Mark dashed_mark(std::string_view line) {
  if (begins(line, "--- PASS: ") || begins(line, "--- SKIP: ")) return {MarkKind::kPass, {}, 0, true};
  if (begins(line, "--- FAIL: ")) return {MarkKind::kFail, {}, 0, true};
  return skip(line, "---- ") && line.ends_with(" stdout ----") ? Mark{MarkKind::kStart, up_to(line, ' ')} : Mark();
}

}  // namespace

std::optional<std::string_view> after_job_and_step(std::string_view line) {
  const size_t first = line.find('\t');
  const size_t second = first == kNowhere ? kNowhere : line.find('\t', first + 1);
  if (second == kNowhere) return std::nullopt;
  line.remove_prefix(second + 1);
  skip(line, "\xef\xbb\xbf");  // each step was a file
  return after_stamp(line) ? std::optional(line) : std::nullopt;
}

std::string_view without_time_stamp(std::string_view line) {
  if (const auto rest = after_stamp(line)) line = *rest;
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
  return begins(line, "project ") ? Mark{MarkKind::kEnd} : result_mark(line);
}

Mark case_mark(std::string_view line) {
  switch (line.empty() ? ' ' : line.front()) {
    case '[':
      return googletest_mark(line);
    case '-':
      return dashed_mark(line);
    case '_':
      return title_mark(line);
    case '=':
      return skip(line, "=== RUN   ") ? Mark{MarkKind::kStart, line, 0, true} : section_mark(line);
    default:
      return begins(line, "test result: ") ? Mark{MarkKind::kEnd} : pytest_mark(line);
  }
}

}  // namespace testberth::explain
