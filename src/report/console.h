#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "model/finding.h"
#include "model/run_record.h"

namespace testberth::report {

struct Streams {
  std::function<void(std::string_view)> out;
  std::function<void(std::string_view)> error;
};

enum class NoTests { kTold, kIgnored, kError };

struct ConsoleOptions {
  NoTests no_tests = NoTests::kTold;
  bool verbose = false;
  bool output_on_failure = false;
  bool label_summary = true;
  bool subproject_summary = true;
  size_t name_width = 30;         // at least
  bool filtered_by_name = false;  // ctest -V then lists the tests that passed
  bool has_own_lines = true;      // beside ctest's
  std::string configuration;      // as given with -C
};

// What the user sees while the tests run, and after.
class Console {
 public:
  virtual ~Console() = default;

  // `run` has the event applied already.
  virtual void show(const RunRecord& run, const Event& event) = 0;
  virtual void show_output(const RunRecord& run, AttemptId attempt, std::string_view output) = 0;
  virtual void show_errors(const RunRecord& run, AttemptId attempt, std::string_view errors) {
    show_output(run, attempt, errors);
  }
  virtual void warn(const std::string& message) = 0;
  virtual void summarize(const RunRecord& run, const std::vector<Finding>& findings) = 0;
};

std::string warning_line(const std::string& message);

}  // namespace testberth::report
