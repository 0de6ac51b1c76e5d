#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/event.h"

namespace testberth::judge {

// Follows a GoogleTest program's output, for a result for each case.
class CaseReader {
 public:
  void feed(std::string_view output);

  // `process` is the verdict on the whole. If that is a failure which no case owns up to, the case that ran last gets
  // it. At least one case gets a result, so that a batch which crashes at once is not tried for ever.
  [[nodiscard]] std::vector<CaseResult> results(const std::vector<Test>& tests, const std::vector<TestId>& batch,
                                                const Verdict& process, Seconds seconds) const;

 private:
  void read_line(std::string_view line);
  void note_suite_failure(std::string_view line);

  std::map<std::string, CaseResult, std::less<>> seen_;
  std::string last_;
  bool last_is_running_ = false;
  std::string line_;
  size_t line_begin_ = 0;
  size_t offset_ = 0;
};

}  // namespace testberth::judge
