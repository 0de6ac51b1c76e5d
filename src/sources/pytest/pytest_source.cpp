#include "sources/pytest/pytest_source.h"

#include "base/paths.h"
#include "base/text.h"
#include "platform/files.h"
#include "platform/scratch_folder.h"
#include "report/junit.h"
#include "sources/plain_source.h"

namespace testberth::pytest {
namespace {

// A link is not followed, since a virtual environment's Python is one.
Result<std::vector<std::string>> command_for(const Call& call, const Environment& environment) {
  const auto find = [&](const std::string& name) {
    const auto found = platform::find_program(name, value_of(environment, "PATH"));
    std::error_code ignored;
    return found ? std::filesystem::absolute(*found, ignored).string() : "";
  };
  if (const std::string pytest = call.python.empty() ? find("pytest") : ""; !pytest.empty()) return std::vector{pytest};
  const std::string python = find(call.python.empty() ? "python3" : call.python);
  if (!python.empty()) return std::vector<std::string>{python, "-m", "pytest"};
  if (call.python.empty()) return fail("there is no pytest and no python3 on the PATH; name a Python with --python");
  return fail("--python: there is no program {}", call.python);
}

class PytestSource final : public sources::PlainSource {
 public:
  PytestSource(suite::Workspace workspace, Call call, std::vector<std::string> command, report::Streams streams)
      : PlainSource(std::move(workspace), call.reruns_failed),
        call_(std::move(call)),
        whole_{.command = std::move(command), .directory = this->workspace().directory},
        streams_(std::move(streams)) {
    whole_.command.insert(whole_.command.end(), call_.arguments.begin(), call_.arguments.end());
  }

  // As in pytest, no filter hides an error of collection, and no test runs after one.
  Result<sources::Suite> list(const sources::Query& query) override {
    TRY_LET(suite, PlainSource::list(query));
    if (errors_.empty()) return std::move(suite);
    suite.warnings = {
        fmt::format("pytest could not collect {}, so no test is run; to run the others, pass it "
                    "--continue-on-collection-errors",
                    count_of(errors_.size(), "module"))};
    suite.tests = std::move(errors_);
    for (size_t place = 0; place < suite.tests.size(); ++place) suite.tests[place].number = static_cast<int>(place) + 1;
    return std::move(suite);
  }

  Result<> write_results(const sources::Suite& suite, const RunRecord& run) override {
    TRY(PlainSource::write_results(suite, run));
    if (junit_file_.empty()) return {};
    TRY(platform::check_replaceable(junit_file_));
    return platform::replace_file(junit_file_, report::junit_report(run, suite.output_limits));
  }

  Result<> after_tests(const sources::Suite& suite, const platform::Countdown& time_left) override {
    if (!coverage_folder_) return {};
    TRY_LET(report, cases::report_coverage(whole_, suite.environment, path_text(coverage_folder_->path()), time_left));
    streams_.out(report.output);
    streams_.error(report.errors);
    return report.succeeded ? Result<>() : fail("pytest-cov failed the run");
  }

 private:
  Result<std::vector<Test>> read_tests(const sources::Query& query, sources::Suite& suite) override {
    TRY_LET(collection, cases::collect(whole_, query.inherited, call_.options, query.time_left));
    if (collection.tests.empty() && collection.errors.empty())
      return fail("pytest collected no tests in {}", workspace().directory);
    if (collection.was_parallel)
      suite.warnings.emplace_back("pytest's -n is switched off; testberth's -j takes its place");
    if (collection.most_failures > 1) suite.warnings.emplace_back("of --maxfail, only 1 is heeded");
    if (!collection.shuffle_seed.empty())
      suite.warnings.push_back("pytest-randomly runs with --randomly-seed=" + collection.shuffle_seed);
    suite.stops_on_failure = collection.most_failures == 1;
    junit_file_ = collection.junit_file;
    std::vector<Test>& tests = collection.tests;
    if (!collection.errors.empty() && !collection.goes_on_after_errors) errors_ = collection.errors;
    tests.insert(tests.begin(), collection.errors.begin(), collection.errors.end());
    if (collection.has_coverage && errors_.empty()) TRY(gather_coverage(tests, query.environment));
    return std::move(tests);
  }

  Result<> gather_coverage(std::vector<Test>& tests, const Environment& environment) {
    if (call_.is_on_slurm) return fail("--cov cannot be used with --slurm; pass --no-cov to pytest, or use --shard");
    TRY_LET(folder, platform::ScratchFolder::create(environment));
    for (Test& test : tests) cases::keep_coverage_in(path_text(folder.path()), test);
    coverage_folder_.emplace(std::move(folder));
    return {};
  }

  Call call_;
  Test whole_;
  report::Streams streams_;
  std::vector<Test> errors_;  // that keep all other tests from being run
  std::string junit_file_;
  std::optional<platform::ScratchFolder> coverage_folder_;
};

}  // namespace

Result<std::unique_ptr<sources::TestSource>> open_source(Call call, const Environment& environment,
                                                         report::Streams streams) {
  TRY_LET(workspace, sources::plain_workspace(call.directory, SuiteKind::kPytest));
  TRY_LET(command, command_for(call, environment));
  return std::make_unique<PytestSource>(std::move(workspace), std::move(call), std::move(command), std::move(streams));
}

}  // namespace testberth::pytest
