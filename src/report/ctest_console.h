#pragma once

#include "report/console.h"
#include "report/line_prefixer.h"

namespace testberth::report {

// For a pipe: ctest's lines, one start and one result for each test, and then testberth's own block.
class CtestConsole : public Console {
 public:
  // `tests` are needed only for -V.
  CtestConsole(Streams streams, ConsoleOptions options, const std::vector<Test>& tests)
      : streams_(std::move(streams)), options_(std::move(options)), tests_(tests) {}

  void show(const RunRecord& run, const Event& event) override;
  void show_output(const RunRecord& run, AttemptId attempt, std::string_view output) override;
  void warn(const std::string& message) override {
    if (options_.has_own_lines) streams_.error(warning_line(message));
  }
  void summarize(const RunRecord& run, const std::vector<Finding>& findings) override;

 private:
  void show_start(const RunRecord& run, const Start& start) const;
  void show_results(const RunRecord& run, const Settle& settle);
  void show_result(const RunRecord& run, const TestRecord& test, const Outcome& outcome, size_t place) const;
  [[nodiscard]] std::string start_line(const RunRecord& run, const TestRecord& test) const;

  Streams streams_;
  ConsoleOptions options_;
  const std::vector<Test>& tests_;
  size_t name_width_ = options_.name_width;
  LinePrefixer lines_;
};

}  // namespace testberth::report
