#include "app/github_actions.h"

#include "app/output.h"
#include "platform/files.h"
#include "report/github.h"

namespace testberth::app {

bool is_github_actions(const Environment& environment) {
  return value_of(environment, "GITHUB_ACTIONS") == "true";
}

void tell_github_actions(const Environment& environment, const RunRecord& run, const std::vector<Finding>& findings) {
  if (!is_github_actions(environment)) return;
  const report::Summary summary = report::summary_of(run, findings);
  print_verbatim(report::github_annotations(run, summary, value_of(environment, "GITHUB_WORKSPACE")));
  const std::string file = value_of(environment, "GITHUB_STEP_SUMMARY");
  if (file.empty()) return;
  // Nobody asked for it, so it changes no exit code.
  if (const auto written = platform::append_file(file, report::github_summary(run, summary)); !written)
    print_warning(fmt::format("cannot write the job summary {}: {}", file, written.error().message));
}

}  // namespace testberth::app
