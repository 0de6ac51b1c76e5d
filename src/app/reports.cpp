#include "app/reports.h"

#include <filesystem>
#include <set>

#include "app/timelines.h"
#include "platform/files.h"
#include "report/json_report.h"
#include "report/junit.h"

namespace testberth::app {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> names_in(const ReportFiles& files) {
  std::vector<std::string> names{files.json, files.journal, files.junit, files.html, files.trace};
  std::erase(names, "");
  return names;
}

}  // namespace

Result<> check_report_names(const Options& options, const ReportFiles& files) {
  std::error_code ignored;
  const auto place_of = [&](const std::string& file) {
    return fs::weakly_canonical(fs::absolute(file, ignored), ignored);
  };
  std::set<fs::path> taken{place_of(options.history_file)};
  for (const std::string& journal : options.operands) taken.insert(place_of(journal));
  for (const std::string& file : names_in(files)) {
    if (!taken.insert(place_of(file)).second && !platform::destination_of(file).draft.empty())
      return fail("{} is named twice, and a report would replace it", file);
  }
  return {};
}

Result<> check_reports_writable(const ReportFiles& files) {
  std::error_code ignored;
  for (const std::string& file : names_in(files)) {
    TRY(platform::check_replaceable(fs::absolute(file, ignored)));
  }
  return {};
}

Result<> check_reports(const Options& options, const ReportFiles& files) {
  TRY(check_report_names(options, files));
  return check_reports_writable(files);
}

Result<> write_reports(const Options& options, const ReportFiles& files, const RunRecord& run,
                       const std::vector<Finding>& findings) {
  Result<> json;
  if (!files.json.empty()) json = platform::replace_file(files.json, report::json_report(run, findings));
  const Result<> timelines = write_timelines(options, run, findings);
  if (!files.junit.empty()) TRY(platform::replace_file(files.junit, report::junit_report(run, files.limits)));
  return json ? timelines : json;
}

}  // namespace testberth::app
