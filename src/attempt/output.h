#pragma once

#include <functional>
#include <string>

#include "attempt/site.h"
#include "judge/cases.h"
#include "judge/output_match.h"

namespace testberth::attempt {

// Takes a test's output from its pipe to its log and to its patterns. A pipe and not the log itself, since a test's
// `> /dev/stdout` would empty a file, and a full disk would fail the test's own writes.
class Output {
 public:
  Output(Site& site, AttemptId attempt, const Test& test, os::Descriptor pipe, std::string log,
         std::function<void()> on_progress);

  // Otherwise the log is created with the first output: a file costs a tenth of what an empty test does.
  void open_log();

  // Takes what the pipe holds now.
  void drain();

  [[nodiscard]] bool is_open() const { return static_cast<bool>(pipe_); }
  [[nodiscard]] bool may_change_verdict() const { return is_open() && matcher_.is_undecided(); }
  [[nodiscard]] const std::string& log() const { return log_; }
  [[nodiscard]] std::string_view tail() const { return tail_; }

  [[nodiscard]] bool has_timeout_match() const { return matcher_.has_timeout_match(); }
  [[nodiscard]] const judge::CaseReader& cases() const { return cases_; }

  judge::Matches finish() { return matcher_.finish(); }

 private:
  bool read_once();
  void store(std::string_view piece);

  Site& site_;
  AttemptId attempt_;
  os::Descriptor pipe_;
  process::Subscription watch_;
  std::string log_;
  os::Descriptor log_file_;
  bool log_was_opened_ = false;
  judge::OutputMatcher matcher_;
  bool reads_cases_;
  judge::CaseReader cases_;
  std::string tail_;
};

}  // namespace testberth::attempt
