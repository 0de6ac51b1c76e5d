// What GitHub Actions reads from a step.
#pragma once

#include <string>
#include <string_view>

#include "report/summary.h"

namespace testberth::report {

// Markdown, well within the 1 MiB that a step may write.
std::string github_summary(const RunRecord& run, const Summary& summary);

// Workflow commands, one a line. A failure is placed at the first line under `workspace` that the end of its output
// names as FILE:LINE.
std::string github_annotations(const RunRecord& run, const Summary& summary, const std::string& workspace);

// The runner obeys a line that starts with "::", and "##[" anywhere. This puts a space into each, in one stream that
// comes piece by piece. "::stop-commands::" would not do: it is lost to a `tail`, and races with the other stream.
class CommandDefuser {
 public:
  std::string defused(std::string_view piece);

 private:
  bool line_is_blank_ = true;
  bool follows_first_colon_ = false;
  size_t hashes_ = 0;
};

}  // namespace testberth::report
