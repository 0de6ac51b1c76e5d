#include "cli/reports.h"

#include <fmt/chrono.h>

#include <filesystem>
#include <set>

#include "base/text.h"
#include "cli/timelines.h"
#include "os/capture.h"
#include "os/files.h"
#include "report/dashboard_xml.h"
#include "report/json_report.h"
#include "report/junit.h"
#include "report/testing_files.h"
#include "run/run_folder.h"

namespace testberth::cli {
namespace {

namespace fs = std::filesystem;

// The steps of one dashboard share a tag, which ctest keeps for the day.
Result<std::pair<std::string, std::string>> tag_and_model(const fs::path& testing, const Options& options,
                                                          const RunRecord& run) {
  const std::string fresh = fmt::format("{:%Y%m%d-%H%M}", fmt::gmtime(run.began.unix_time));
  const std::string old = os::read_bounded(testing / "TAG").value_or("");
  const auto lines = split(old, '\n');
  const bool is_todays = lines.size() >= 2 && lines[0].size() == fresh.size() &&
                         lines[0].starts_with(fresh.substr(0, 9)) && parse_integer(lines[0].substr(9));
  if (is_todays) return std::pair{std::string(lines[0]), std::string(lines[1])};
  TRY(os::replace_file(testing / "TAG", fmt::format("{0}\n{1}\n{1}\n", fresh, options.dashboard_model)));
  return std::pair{fresh, options.dashboard_model};
}

std::optional<std::string> archived(const fs::path& file, const Environment& environment) {
  const auto tar = os::run_and_capture(
      {{"tar", "-czhf", "-", "--", file.filename()}, assignments_of(environment), file.parent_path()});
  return tar && tar->succeeded ? std::optional(tar->output) : std::nullopt;
}

// Returns the tag.
Result<std::string> write_test_xml(const Options& options, const fs::path& testing, const std::vector<Test>& tests,
                                   const RunRecord& run) {
  TRY_LET(dashboard, tag_and_model(testing, options, run));
  const auto& [tag, model] = dashboard;
  const report::Dashboard description{tag + "-" + model, "testberth-" TESTBERTH_VERSION, [&](const std::string& file) {
                                        return archived(testing.parent_path() / file, options.environment);
                                      }};
  TRY(os::check_replaceable(testing / tag / "Test.xml"));
  TRY(os::replace_file(testing / tag / "Test.xml",
                       report::dashboard_xml(run, tests, description, options.output_limits)));
  return tag;
}

void write_last_test_log(const fs::path& path, const std::vector<Test>& tests, const RunRecord& run) {
  static_cast<void>(
      os::replace_file(path, [&](const os::Print& print) { report::print_last_test_log(run, tests, print); }));
}

}  // namespace

Result<> check_reports(const Options& options) {
  std::error_code ignored;
  const auto place_of = [&](const std::string& file) {
    return fs::weakly_canonical(fs::absolute(file, ignored), ignored);
  };
  std::set<fs::path> taken{place_of(options.history_file)};
  for (const std::string& journal : options.operands) taken.insert(place_of(journal));
  for (const std::string& file :
       {options.output_json, options.output_journal, options.output_junit, options.output_html, options.output_trace}) {
    if (file.empty()) continue;
    TRY(os::check_replaceable(fs::absolute(file, ignored)));
    if (!taken.insert(place_of(file)).second && !file.starts_with("/dev/"))
      return fail("{} is named twice, and a report would replace it", file);
  }
  return {};
}

Result<> write_reports(const Options& options, const RunRecord& run, const std::vector<Finding>& findings) {
  Result<> json;
  if (!options.output_json.empty()) json = os::replace_file(options.output_json, report::json_report(run, findings));
  const Result<> timelines = write_timelines(options, run, findings);
  if (!options.output_junit.empty())
    TRY(os::replace_file(options.output_junit, report::junit_report(run, options.output_limits)));
  return json ? timelines : json;
}

Result<> write_testing_folder(const Options& options, const ctest::BuildTree& tree, const std::vector<Test>& tests,
                              const RunRecord& run) {
  const fs::path temporary = run::temporary_in(tree.directory);
  TRY_LET(tag, options.writes_test_xml ? write_test_xml(options, temporary.parent_path(), tests, run) : std::string());
  const auto log = [&](const char* name) {
    return temporary / fmt::format("{}{}{}.log", name, tag.empty() ? "" : "_", tag);
  };
  write_last_test_log(log("LastTest"), tests, run);
  // As in ctest, a green run leaves the last list of failures in place.
  for (const auto& [name, lines] : {std::pair{"LastTestsFailed", report::failed_tests_log(run)},
                                    {"LastTestsDisabled", report::disabled_tests_log(run)}}) {
    if (!lines.empty()) static_cast<void>(os::replace_file(log(name), lines));
  }
  const fs::path costs =
      tree.cost_file.empty() ? temporary / "CTestCostData.txt" : fs::path(tree.directory) / tree.cost_file;
  static_cast<void>(os::replace_file(costs, report::cost_data(run, os::read_bounded(costs).value_or(""))));
  std::error_code ignored;
  if (!run.interrupted) fs::remove(run::checkpoint_in(tree.directory), ignored);
  return {};
}

}  // namespace testberth::cli
