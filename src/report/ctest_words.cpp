#include "report/ctest_words.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "base/exceptions.h"
#include "base/text.h"
#include "platform/clock.h"

namespace testberth::report {
namespace {

struct SignalWords {
  std::string_view in_list;
  std::string_view in_line;  // only the four that ctest has a class for
};

// By Linux's signal numbers, which are what a journal holds.
constexpr auto kSignals = std::to_array<SignalWords>({
    {},
    {"SIGHUP"},
    {"INTERRUPT", "Interrupt"},
    {"SIGQUIT"},
    {"ILLEGAL", "Illegal"},
    {"SIGTRAP"},
    {"Subprocess aborted"},
    {"Bus error"},
    {"NUMERICAL", "Numerical"},
    {"Subprocess killed"},
    {"SIGUSR1"},
    {"SEGFAULT", "SegFault"},
    {"SIGUSR2"},
    {"SIGPIPE"},
    {"SIGALRM"},
    {"Subprocess terminated"},
    {"SIGSTKFLT"},
    {"SIGCHLD"},
    {"SIGCONT"},
    {"SIGSTOP"},
    {"SIGTSTP"},
    {"SIGTTIN"},
    {"SIGTTOU"},
    {"SIGURG"},
    {"SIGXCPU"},
    {"SIGXFSZ"},
    {"SIGVTALRM"},
    {"SIGPROF"},
    {"SIGWINCH"},
    {"SIGPOLL"},
    {"SIGPWR"},
    {"SIGSYS"},
});

SignalWords words_for(int signal) {
  const auto index = static_cast<size_t>(signal);
  return index < kSignals.size() ? kSignals[index] : SignalWords{};
}

bool is_named_by_code(const Verdict& verdict) {
  return signal_for_exception(verdict.exit_code) == kAbortSignal;
}

}  // namespace

std::string result_words(const Verdict& verdict) {
  if (verdict.status == Status::kPassed) return "   Passed  ";
  if (verdict.status == Status::kSkipped) return "***Skipped ";
  if (verdict.status == Status::kDisabled) return "***Not Run (Disabled) ";
  if (verdict.status == Status::kNotRun) return "***Not Run ";
  if (verdict.cause == Cause::kTimeout) return "***Timeout ";
  if (verdict.cause == Cause::kInterrupted) return "***Failed  Interrupted";
  if (verdict.signal == 0) return "***Failed  " + verdict.reason;
  if (is_named_by_code(verdict)) return "***Exception: " + status_word(verdict);
  const std::string_view known = words_for(verdict.signal).in_line;
  return known.empty() ? status_word(verdict) + "***Exception: " : "***Exception: " + std::string(known);
}

std::string status_word(const Verdict& verdict) {
  if (verdict.status == Status::kPassed) return "Passed";
  if (verdict.status == Status::kSkipped) return "Skipped";
  if (verdict.status == Status::kDisabled) return "Disabled";
  if (verdict.status == Status::kNotRun) return verdict.bad_command ? "BAD_COMMAND" : "Not Run";
  if (verdict.cause == Cause::kTimeout) return "Timeout";
  if (verdict.cause == Cause::kInterrupted) return "Interrupted";
  if (verdict.signal == 0) return "Failed";
  if (is_named_by_code(verdict)) return fmt::format("Exit code {:#x}", static_cast<std::uint32_t>(verdict.exit_code));
  const std::string_view known = words_for(verdict.signal).in_list;
  return known.empty() ? fmt::format("Signal {}", verdict.signal) : std::string(known);
}

std::string numbered(int number, int last_number) {
  return fmt::format("Test{:>{}}", fmt::format(" #{}:", number), 3 + digits_in(static_cast<size_t>(last_number)));
}

std::string completion_status(const Verdict& verdict) {
  if (verdict.status == Status::kDisabled) return "Disabled";
  if (verdict.status == Status::kPassed || verdict.status == Status::kFailed) return "Completed";
  if (verdict.is_dropped()) return "The run ended before its turn";
  return verdict.brief.empty() ? verdict.reason : verdict.brief;
}

std::string ctest_date(const RunRecord& run, Seconds seconds) {
  return platform::local_time_text(run.began.unix_time + static_cast<std::int64_t>(seconds), "%b %d %H:%M %Z");
}

std::string command_line(const Test& test, const std::string& executable) {
  std::string line;
  for (const char c : executable) line += c == ' ' ? "\\ " : std::string(1, c);
  for (size_t i = 1; i < test.command.size(); ++i) line += " \"" + test.command[i] + "\"";
  return line;
}

std::string command_lines(const Test& test, const std::string& executable) {
  std::string lines = fmt::format("\n{0}: Test command: {1}\n{0}: Working Directory: {2}\n", test.number,
                                  command_line(test, executable), test.directory);
  const auto add_list = [&](std::string_view title, const std::vector<std::string>& items) {
    if (!items.empty()) lines += fmt::format("{}: {}: \n", test.number, title);
    for (const std::string& item : items) lines += fmt::format("{}:  {}\n", test.number, item);
  };
  add_list("Environment variables", test.environment);
  add_list("Environment variable modifications", test.environment_modification);
  return harmless_lines(lines);
}

std::string harmless(const std::string& name) {
  const auto is_control = [](char before, char c) {
    const auto byte = static_cast<unsigned char>(c);
    return byte < ' ' || byte == 0x7f || (before == '\xc2' && byte < 0xa0);
  };
  const std::string padded = " " + name;
  return std::ranges::adjacent_find(padded, is_control) == padded.end() ? name : printable(name);
}

std::string harmless_lines(const std::string& text) {
  std::vector<std::string> lines;
  for (const auto line : std::views::split(text, '\n')) lines.push_back(harmless({line.begin(), line.end()}));
  return join(lines, "\n");
}

bool is_at_least(const std::string& version, std::int64_t major, std::int64_t minor) {
  const auto parts = split(version, '.');
  return parts.size() == 2 && std::pair(parse_integer(parts[0]), parse_integer(parts[1])) >=
                                  std::pair(std::optional(major), std::optional(minor));
}

int digits_in(size_t number) {
  return static_cast<int>(std::to_string(number).size());
}

}  // namespace testberth::report
