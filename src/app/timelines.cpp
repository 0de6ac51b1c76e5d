#include "app/timelines.h"

#include <algorithm>
#include <filesystem>

#include "app/output.h"
#include "app/places.h"
#include "app/source_choice.h"
#include "history/history.h"
#include "platform/files.h"
#include "report/page.h"
#include "report/trace.h"

namespace testberth::app {
namespace {

// Null for a journal from elsewhere: only the run's build folder says what its history is filed under.
report::TrendOf trends_for(const Options& options, const RunRecord& run) {
  constexpr Seconds kSavingTime = 2;  // after the run's end; later samples are of later runs
  const std::filesystem::path file = database_file(options.environment, run.began.role);
  const auto workspace = workspace_at(run.began.directory, options.configuration);
  std::error_code ignored;
  if (!workspace || !std::filesystem::exists(file, ignored)) return nullptr;

  const auto warn = [&](const std::string& message) {
    if (options.command == Command::kReport) print_warning(message);  // a run has said it
  };
  return [samples = open_database(options.environment, run.began.role, workspace->project, workspace->build_type, warn)
                        .samples(),
          &run](const ListedTest& test) {
    std::vector<report::TrendPoint> trend;
    const auto found = samples.find({test.name, test.occurrence});
    if (found == samples.end()) return trend;
    const Seconds end = static_cast<Seconds>(run.began.unix_time) + run.seconds + kSavingTime;
    for (const history::Sample& sample : found->second) {
      if (static_cast<Seconds>(sample.unix_time) <= end)
        trend.push_back({sample.seconds, sample.gpu, sample.host, sample.passed});
    }
    std::ranges::reverse(trend);
    return trend;
  };
}

}  // namespace

Result<> write_timelines(const Options& options, const RunRecord& run, const std::vector<Finding>& findings) {
  Result<> page;
  if (!options.reports.html.empty())
    page = platform::replace_file(options.reports.html, report::page_report(run, findings, trends_for(options, run)));
  if (!options.reports.trace.empty()) TRY(platform::replace_file(options.reports.trace, report::trace_report(run)));
  return page;
}

}  // namespace testberth::app
