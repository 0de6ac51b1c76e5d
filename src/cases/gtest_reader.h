#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/line_buffer.h"
#include "model/event.h"

namespace testberth::cases {

// Follows a GoogleTest program's output, for a result for each case.
class CaseReader {
 public:
  void feed(std::string_view output);

  struct BatchEnd {
    Verdict process;  // the verdict on the whole
    Seconds seconds = 0;
    bool is_whole = false;  // it ran with no filter, so there is no other way left to get at a case
    bool may_restart = true;
  };

  // If the process ran to its end and passed, no case fails, as none would without --split.
  // Then there may be no result at all, and the
  // program is to run whole. If it failed and no case owns up to that, the case that ran last gets the failure.
  [[nodiscard]] std::vector<TestResult> results(const std::vector<Test>& tests, const std::vector<TestId>& batch,
                                                const BatchEnd& end) const;

 private:
  void read_line(std::string_view line);
  void note_suite_failure(std::string_view line);
  void blame(std::vector<TestResult>& results, TestResult& last, const BatchEnd& end) const;

  std::map<std::string, TestResult, std::less<>> seen_;
  std::string last_;
  bool last_is_running_ = false;
  bool is_tearing_down_ = false;
  bool failed_at_exit_ = false;                                 // in a global teardown, or by a sanitizer's report
  LineBuffer lines_{{.longest = 1 << 15, .overlap = 1 << 14}};  // a marker may come at the end of a long line
};

}  // namespace testberth::cases
