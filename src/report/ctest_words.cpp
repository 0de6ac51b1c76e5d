#include "report/ctest_words.h"

#include <array>
#include <ctime>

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

}  // namespace

std::string result_words(const Verdict& verdict) {
  if (verdict.status == Status::kPassed) return "   Passed  ";
  if (verdict.status == Status::kSkipped) return "***Skipped ";
  if (verdict.status == Status::kDisabled) return "***Not Run (Disabled) ";
  if (verdict.status == Status::kNotRun) return "***Not Run ";
  if (verdict.cause == Cause::kTimeout) return "***Timeout ";
  if (verdict.cause == Cause::kInterrupted) return "***Failed  Interrupted";
  if (verdict.signal == 0) return "***Failed  " + verdict.reason;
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
  const std::string_view known = words_for(verdict.signal).in_list;
  return known.empty() ? fmt::format("Signal {}", verdict.signal) : std::string(known);
}

std::string numbered(int number, int last_number) {
  return fmt::format("Test{:>{}}", fmt::format(" #{}:", number), 3 + digits_in(static_cast<size_t>(last_number)));
}

std::string completion_status(const Verdict& verdict) {
  const std::string& reason = verdict.reason;
  if (verdict.status == Status::kDisabled) return "Disabled";
  if (verdict.status == Status::kSkipped)
    return reason.starts_with("Skip regular") ? "SKIP_REGULAR_EXPRESSION_MATCHED" : reason;
  if (verdict.status != Status::kNotRun) return "Completed";
  if (verdict.is_dropped()) return "The run ended before its turn";
  return reason.starts_with("Unable to find required file") ? "Required Files Missing"
                                                            : reason.substr(0, reason.find(": "));
}

std::string ctest_date(const RunRecord& run, Seconds seconds) {
  const std::time_t time = run.began.unix_time + static_cast<std::time_t>(seconds);
  std::tm local{};
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%b %d %H:%M %Z", localtime_r(&time, &local))};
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
  return lines;
}

int digits_in(size_t number) {
  return static_cast<int>(std::to_string(number).size());
}

}  // namespace testberth::report
