#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "report/console.h"

namespace testberth::report {

// For `exec`, `launch` and `step`, whose streams are their command's. A compiler's output is kept back until its
// attempt stands, so that diagnostics appear once.
class CommandConsole : public Console {
 public:
  using Observer = std::function<void(const RunRecord& run, const Event& event)>;
  CommandConsole(Streams streams, Observer observer) : streams_(std::move(streams)), observer_(std::move(observer)) {}

  void show(const RunRecord& run, const Event& event) override;
  void show_output(const RunRecord& run, AttemptId attempt, std::string_view output) override;
  void show_errors(const RunRecord& run, AttemptId attempt, std::string_view errors) override;
  void warn(const std::string& message) override { streams_.error(warning_line(message)); }
  void summarize(const RunRecord& run, const std::vector<Finding>& findings) override;

 private:
  Streams streams_;
  Observer observer_;
  std::string output_;
  std::string errors_;
};

}  // namespace testberth::report
