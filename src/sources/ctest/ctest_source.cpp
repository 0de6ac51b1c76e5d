#include "sources/ctest/ctest_source.h"

#include <filesystem>
#include <utility>

#include "base/parsing.h"
#include "base/paths.h"
#include "base/shell_words.h"
#include "platform/capture.h"
#include "platform/files.h"
#include "sources/ctest/coverage_profiles.h"
#include "sources/ctest/instrumentation.h"
#include "sources/ctest/load.h"
#include "sources/ctest/testing_folder.h"
#include "suite/cmake_values.h"

namespace testberth::ctest {

namespace {

class CtestSource final : public sources::TestSource {
 public:
  CtestSource(BuildTree tree, Options options, report::Streams streams, Warn warn)
      : tree_(std::move(tree)), options_(std::move(options)), streams_(std::move(streams)), warn_(std::move(warn)) {}

  [[nodiscard]] const suite::Workspace& workspace() const override { return tree_; }

  Result<sources::Suite> list(const sources::Query& query) override {
    TRY_LET(filters, with_last_run(query.filters));
    // At once, so that -F cannot go by an older run's if this one gets no further.
    std::error_code ignored;
    if (query.purpose == sources::Purpose::kRun && !options_.resume)
      std::filesystem::remove(checkpoint_in(tree_.directory), ignored);
    TRY_LET(loaded, load_suite(tree_, filters, query.environment, query.settings, query.expect, query.time_left));
    if (filters.only_names && loaded.tests.empty())
      loaded.warnings.emplace_back("the tests that failed last time are no longer there");
    variables_ = loaded.variables;
    sources::Suite suite{.environment = test_environment(std::move(loaded.environment), query.inherited)};
    if (query.purpose != sources::Purpose::kListing) {
      TRY(assign(suite.output_limits, output_limits()));
      TRY(assign(suite.resources, resource_spec_of(loaded, here_or_in_tree(options_.resource_spec_file))));
    }
    suite.tests = std::move(loaded.tests);
    if (query.purpose != sources::Purpose::kListing && !tree_.profile_merger.empty())
      std::ranges::for_each(suite.tests, give_profile_file);
    suite.warnings = std::move(loaded.warnings);
    return suite;
  }

  Result<> before_tests(const sources::Suite& suite, const platform::Countdown& time_left) override {
    if (!tree_.profile_merger.empty()) remove_raw_profiles(suite.tests);
    return run_hooks("CTEST_CUSTOM_PRE_TEST", suite.environment, time_left);
  }

  void note_decided(const TestRecord& test) override {
    if (test.listed.case_number > 0 || test.verdict().cause == Cause::kInterrupted) return;
    if (!checkpoint_) checkpoint_ = platform::open_to_append(checkpoint_in(tree_.directory));
    static_cast<void>(platform::write_all(checkpoint_, fmt::format("{}\n", test.listed.number)));
  }

  Result<> write_results(const sources::Suite& suite, const RunRecord& run) override {
    has_snippets_ = is_instrumented(tree_, suite.environment) && !run.interrupted;
    if (const auto written = has_snippets_ ? write_snippets(tree_, suite.tests, run) : Result<>(); !written)
      warn_(written.error().message);
    return write_testing_folder(options_, tree_, suite, run);
  }

  Result<> after_tests(const sources::Suite& suite, const platform::Countdown& time_left) override {
    if (!tree_.profile_merger.empty()) {
      for (const std::string& problem :
           merge_raw_profiles(suite.tests, tree_.profile_merger, suite.environment, time_left))
        warn_(problem);
    }
    Result<> ran = run_hooks("CTEST_CUSTOM_POST_TEST", suite.environment, time_left);
    if (has_snippets_) hand_over_snippets(suite.environment, time_left);
    return ran;
  }

 private:
  [[nodiscard]] std::string here_or_in_tree(const std::string& file) const {
    std::error_code ignored;
    return file.empty() || std::filesystem::exists(file, ignored)
               ? file
               : path_text(std::filesystem::path(tree_.directory) / file);
  }

  [[nodiscard]] Result<suite::Filters> with_last_run(suite::Filters filters) const {
    filters.names_file = here_or_in_tree(filters.names_file);
    filters.excluded_names_file = here_or_in_tree(filters.excluded_names_file);
    if (options_.rerun_failed) TRY(assign(filters.only_names, last_failures(tree_)));
    std::error_code ignored;
    if (!options_.resume || !std::filesystem::exists(checkpoint_in(tree_.directory), ignored)) return filters;
    TRY_LET(finished, platform::read_bounded(checkpoint_in(tree_.directory), platform::kLargestHandWritten));
    for (const std::string_view line : split(finished, '\n')) filters.finished.insert(parse_integer(line).value_or(0));
    return filters;
  }

  Result<report::OutputLimits> output_limits() {
    const auto choose = [&](const std::string& name, const auto& given, auto& target, auto parse) -> Result<> {
      const std::string& custom = variables_["CTEST_CUSTOM_" + name];
      if (given) target = *given;
      const Result<> set = given || custom.empty() ? Result<>() : assign(target, parse(custom));
      return set ? set : fail("CTEST_CUSTOM_{}: {}", name, set.error().message);
    };
    report::OutputLimits limits;
    TRY(choose("MAXIMUM_PASSED_TEST_OUTPUT_SIZE", options_.passed_output, limits.passed, parse_count));
    TRY(choose("MAXIMUM_FAILED_TEST_OUTPUT_SIZE", options_.failed_output, limits.failed, parse_count));
    TRY(choose("TEST_OUTPUT_TRUNCATION", options_.truncation, limits.truncation, report::parse_truncation));
    return limits;
  }

  // `environment` is what the test files set.
  [[nodiscard]] Environment test_environment(Environment environment, const Environment& inherited) const {
    environment.insert(inherited.begin(), inherited.end());
    environment.erase("CTEST_RESOURCE_GROUP_COUNT");
    if (!tree_.configuration.empty()) environment["CMAKE_CONFIG_TYPE"] = tree_.configuration;
    if (options_.interactive.value_or(!options_.writes_test_xml)) {
      environment["CTEST_INTERACTIVE_DEBUG_MODE"] = "1";
    } else {
      if (!inherited.contains("CTEST_INTERACTIVE_DEBUG_MODE")) environment.erase("CTEST_INTERACTIVE_DEBUG_MODE");
      environment["DART_TEST_FROM_DART"] = "1";
      environment["DASHBOARD_TEST_FROM_CTEST"] = tree_.cmake_version.empty() ? "1" : tree_.cmake_version;
    }
    return environment;
  }

  Result<> run_hooks(const std::string& variable, const Environment& environment,
                     const platform::Countdown& time_left) {
    for (const std::string& line : suite::split_list(variables_[variable])) {
      const platform::Command command{shell_words(line, Quoting::kCtest).words, assignments_of(environment),
                                      tree_.directory};
      if (command.arguments.empty()) continue;
      const auto done = platform::run_and_capture(command, time_left.left());
      if (!done && time_left.has_run_out())
        return fail("'{}' in {} ran into the deadline: {}", line, tree_.custom_file, done.error().message);
      if (!done) return tl::unexpected(done.error());
      streams_.out(done->output);
      streams_.error(done->errors);
      if (!done->succeeded) return fail("a command in {} failed: {}", tree_.custom_file, line);
    }
    return {};
  }

  void hand_over_snippets(const Environment& environment, const platform::Countdown& time_left) const {
    const auto hook = fire_hook(tree_, environment, time_left);
    if (!hook) return warn_("the instrumentation's postCTest hook did not finish: " + hook.error().message);
    streams_.out(hook->output);
    streams_.error(hook->errors);
  }

  BuildTree tree_;
  Options options_;
  report::Streams streams_;
  Warn warn_;
  bool has_snippets_ = false;
  std::map<std::string, std::string> variables_;  // of the suite that was listed
  platform::Descriptor checkpoint_;
};

}  // namespace

std::unique_ptr<sources::TestSource> make_source(BuildTree tree, Options options, report::Streams streams, Warn warn) {
  return std::make_unique<CtestSource>(std::move(tree), std::move(options), std::move(streams), std::move(warn));
}

}  // namespace testberth::ctest
