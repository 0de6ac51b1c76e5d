#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "attempt/context.h"
#include "attempt/runner_delay.h"
#include "cases/gtest_reader.h"
#include "judge/log_keeper.h"
#include "judge/output_match.h"
#include "judge/printed_failures.h"
#include "judge/validation_messages.h"
#include "os/spawn.h"

namespace testberth::attempt {

// What a test's two streams lead into. A test has one for both, and a command one for each or ours.
struct Outlets {
  os::Channel output;
  os::Channel errors;

  static Result<Outlets> open_for(const Test& test);
};

// Takes a test's output from its pipe to its log and to its patterns. A pipe and not the log itself, since a test's
// `> /dev/stdout` would empty a file, and a full disk would fail the test's own writes.
class Output {
 public:
  // It takes our ends of the outlets.
  Output(Context& context, AttemptId attempt, const Test& test, Outlets& outlets, std::string log, RunnerDelay& delay,
         const std::function<void()>& on_progress);
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  ~Output() { write_log(keeper_.flush()); }

  // Otherwise the log is created with the first output: a file costs a tenth of what an empty test does.
  void open_log();

  // Takes what the pipes hold now.
  void drain();

  [[nodiscard]] bool is_open() const { return pipes_[0].end || pipes_[1].end; }
  [[nodiscard]] bool may_change_verdict() const { return is_open() && matcher_.is_undecided(); }
  [[nodiscard]] const std::string& log() const { return log_; }
  [[nodiscard]] std::string_view tail() const { return tail_; }
  [[nodiscard]] size_t size() const { return static_cast<size_t>(keeper_.bytes()); }
  [[nodiscard]] size_t tail_offset() const { return size() - tail_.size(); }
  // As much of it as the tail has.
  [[nodiscard]] std::string_view part(size_t begin, size_t end) const;
  // How much the test has written so far, with what is still in its pipes.
  [[nodiscard]] size_t written() const;
  [[nodiscard]] const judge::PrintedFailures& failures() const { return failures_; }
  [[nodiscard]] bool has_timeout_match() const { return matcher_.has_timeout_match(); }
  [[nodiscard]] const cases::CaseReader& cases() const { return cases_; }

  // None if a stream went past us.
  [[nodiscard]] std::optional<Bytes> bytes() const {
    return hears_all_ ? std::optional(keeper_.bytes()) : std::nullopt;
  }

  judge::Matches finish();

  // After finish(): fills in all that concerns the output, and moves the cases' offsets to where they are in the log.
  void describe(Ended& ended) const;

 private:
  struct Pipe {
    os::Descriptor end;
    process::Subscription watch;
  };

  size_t read_once(Pipe& pipe);
  void store(std::string_view piece);
  void write_log(std::string_view text);

  Context& context_;
  AttemptId attempt_;
  RunnerDelay& delay_;
  Seconds start_;
  size_t full_pipe_;  // a read of this much shows that the test may have been blocked
  bool passes_output_on_;
  std::array<Pipe, 2> pipes_;
  bool hears_all_;
  std::string log_;
  os::Descriptor log_file_;
  bool log_was_opened_ = false;
  Bytes log_bytes_ = 0;
  judge::OutputMatcher matcher_;
  bool reads_cases_;
  cases::CaseReader cases_;
  judge::LogKeeper keeper_;
  judge::ValidationReader validation_;
  bool reads_failures_;
  judge::PrintedFailures failures_;
  std::string tail_;
};

}  // namespace testberth::attempt
