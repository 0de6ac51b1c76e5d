#include "sources/ctest/testing_folder.h"

#include <fmt/chrono.h>

#include "base/paths.h"
#include "base/text.h"
#include "platform/capture.h"
#include "platform/files.h"
#include "sources/ctest/dashboard_xml.h"
#include "sources/ctest/testing_files.h"
#include "suite/input_file.h"

namespace testberth::ctest {

namespace {

namespace fs = std::filesystem;

// The steps of one dashboard share a tag, which ctest keeps for the day.
Result<std::pair<std::string, std::string>> tag_and_model(const fs::path& testing, const Options& options,
                                                          const RunRecord& run) {
  const std::string fresh = fmt::format("{:%Y%m%d-%H%M}", fmt::gmtime(run.began.unix_time));
  const std::string old = platform::read_bounded(testing / "TAG").value_or("");
  const auto lines = split(old, '\n');
  const bool is_todays = lines.size() >= 2 && lines[0].size() == fresh.size() &&
                         lines[0].starts_with(fresh.substr(0, 9)) && parse_integer(lines[0].substr(9));
  if (is_todays) return std::pair{std::string(lines[0]), std::string(lines[1])};
  TRY(platform::replace_file(testing / "TAG", fmt::format("{0}\n{1}\n{1}\n", fresh, options.dashboard_model)));
  return std::pair{fresh, options.dashboard_model};
}

std::optional<std::string> archived(const fs::path& file, const Environment& environment) {
  const auto tar = platform::run_and_capture({{"tar", "-czhf", "-", "--", file.filename().string()},
                                              assignments_of(environment),
                                              path_text(file.parent_path())});
  return tar && tar->succeeded ? std::optional(tar->output) : std::nullopt;
}

// Returns the tag.
Result<std::string> write_test_xml(const Options& options, const fs::path& testing, const sources::Suite& suite,
                                   const RunRecord& run) {
  TRY_LET(dashboard, tag_and_model(testing, options, run));
  const auto& [tag, model] = dashboard;
  const Dashboard description{tag + "-" + model, "testberth-" TESTBERTH_VERSION, [&](const std::string& file) {
                                return archived(testing.parent_path() / file, suite.environment);
                              }};
  TRY(platform::check_replaceable(testing / tag / "Test.xml"));
  TRY(platform::replace_file(testing / tag / "Test.xml",
                             dashboard_xml(run, suite.tests, description, suite.output_limits)));
  return tag;
}

void write_last_test_log(const fs::path& path, const std::vector<Test>& tests, const RunRecord& run) {
  static_cast<void>(
      platform::replace_file(path, [&](const platform::Print& print) { print_last_test_log(run, tests, print); }));
}

}  // namespace

Result<std::optional<std::set<std::string>>> last_failures(const BuildTree& tree) {
  std::optional<fs::directory_entry> newest;
  std::error_code error;
  for (fs::directory_iterator entry(temporary_in(tree.directory), error); entry != fs::directory_iterator();
       entry.increment(error)) {
    const std::string name = entry->path().filename().string();
    if (!name.starts_with("LastTestsFailed") || !name.ends_with(".log")) continue;
    if (!newest || entry->last_write_time(error) > newest->last_write_time(error)) newest = *entry;
  }
  if (!newest) return std::nullopt;
  TRY_LET(log, suite::read_input_file(newest->path()));
  return names_in_log(log);
}

Result<> write_testing_folder(const Options& options, const BuildTree& tree, const sources::Suite& suite,
                              const RunRecord& run) {
  const fs::path temporary = temporary_in(tree.directory);
  TRY_LET(tag, options.writes_test_xml ? write_test_xml(options, temporary.parent_path(), suite, run) : std::string());
  const auto log = [&](const char* name) {
    return temporary / fmt::format("{}{}{}.log", name, tag.empty() ? "" : "_", tag);
  };
  write_last_test_log(log("LastTest"), suite.tests, run);
  // As in ctest, a green run leaves the last list of failures in place.
  for (const auto& [name, lines] :
       {std::pair{"LastTestsFailed", failed_tests_log(run)}, {"LastTestsDisabled", disabled_tests_log(run)}}) {
    if (!lines.empty()) static_cast<void>(platform::replace_file(log(name), lines));
  }
  const fs::path costs =
      tree.cost_file.empty() ? temporary / "CTestCostData.txt" : fs::path(tree.directory) / tree.cost_file;
  static_cast<void>(platform::replace_file(costs, cost_data(run, platform::read_bounded(costs).value_or(""))));
  std::error_code ignored;
  if (!run.interrupted) fs::remove(checkpoint_in(tree.directory), ignored);
  return {};
}

}  // namespace testberth::ctest
