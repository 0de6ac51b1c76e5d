#include "sources/plain_source.h"

#include <map>

#include "base/paths.h"
#include "base/text.h"
#include "platform/files.h"
#include "suite/input_file.h"

namespace testberth::sources {
namespace {

std::filesystem::path failures_file(const suite::Workspace& workspace) {
  return workspace.records_folder / fmt::format("last-failed-{}.txt", name_of(workspace.kind));
}

// A module that pytest could not collect stands for the tests that it has now.
std::set<std::string> names_to_rerun(std::string_view failures, const std::vector<Test>& tests) {
  const std::vector<std::string_view> lines = split(failures, '\n');
  std::set<std::string> names(lines.begin(), lines.end());
  for (const Test& test : tests) {
    if (test.in_worker && names.contains(test.name.substr(0, test.name.find("::")))) names.insert(test.name);
  }
  return names;
}

class SourceWithoutTests final : public PlainSource {
 public:
  using PlainSource::PlainSource;

 private:
  Result<std::vector<Test>> read_tests(const Query& /*query*/, Suite& /*suite*/) override {
    return fail("only a run can list the tests of {}; `testberth history forget` takes their names",
                workspace().directory);
  }
};

}  // namespace

Result<Suite> PlainSource::list(const Query& query) {
  Suite suite{.environment = query.inherited};
  TRY_LET(tests, read_tests(query, suite));
  std::map<std::string_view, int> namesakes;
  for (Test& test : tests) test.occurrence = namesakes[test.name]++;
  suite::Filters filters = query.filters;
  if (const auto failures = suite::read_input_file(failures_file(workspace_)); failures && reruns_failed_) {
    filters.only_names = names_to_rerun(*failures, tests);
  }
  TRY(suite::apply_settings(query.settings, query.expect, tests));
  std::ranges::move(suite::label_warnings(tests, filters), std::back_inserter(suite.warnings));
  std::ranges::move(suite::idle_settings(query.settings, tests), std::back_inserter(suite.warnings));
  TRY_LET(selected, suite::select_tests(std::move(tests), filters, {}, query.expect));
  if (filters.only_names && selected.empty())
    suite.warnings.emplace_back("the tests that failed last time are no longer there");
  suite.tests = std::move(selected);
  return suite;
}

// The folder is often among sources. If it cannot be written, the run warns of that.
Result<> PlainSource::before_tests(const Suite& /*suite*/, const platform::Countdown& /*time_left*/) {
  const std::filesystem::path file = workspace_.records_folder / ".gitignore";
  if (platform::check_replaceable(file)) static_cast<void>(platform::replace_file(file, "*\n"));
  return {};
}

// After a run with no failure, --rerun-failed runs all, as pytest's --lf does.
Result<> PlainSource::write_results(const Suite& /*suite*/, const RunRecord& run) {
  std::string names;
  for (const TestRecord& test : run.tests) {
    const std::string& name = test.listed.ctest_name();
    if (fails_the_run(test.verdict().status)) names += name.substr(0, name.find('\n')) + "\n";
  }
  std::error_code ignored;
  std::filesystem::remove(failures_file(workspace_), ignored);
  if (!names.empty()) static_cast<void>(platform::replace_file(failures_file(workspace_), names));
  return {};
}

std::filesystem::path plain_records_in(const std::filesystem::path& directory) {
  return directory / ".testberth";
}

Result<suite::Workspace> plain_workspace(const std::string& directory, SuiteKind kind) {
  std::error_code error;
  const std::filesystem::path folder = std::filesystem::canonical(directory, error);
  if (!std::filesystem::is_directory(folder, error)) return fail("{} is not a folder", directory);
  const std::filesystem::path settings = folder / "testberth.toml";
  return suite::Workspace{.directory = path_text(folder),
                          .records_folder = plain_records_in(folder),
                          .settings_file = std::filesystem::exists(settings, error) ? path_text(settings) : "",
                          .is_project = true,
                          .project = path_text(folder),
                          .kind = kind};
}

std::unique_ptr<TestSource> make_source_without_tests(suite::Workspace workspace) {
  return std::make_unique<SourceWithoutTests>(std::move(workspace), false);
}

}  // namespace testberth::sources
