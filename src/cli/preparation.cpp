#include "cli/preparation.h"

#include <filesystem>
#include <iomanip>
#include <random>
#include <sstream>

#include "attempt/preflight.h"
#include "cases/split.h"
#include "cli/deadline.h"
#include "cli/flag_values.h"
#include "cli/flags.h"
#include "cli/terminal.h"
#include "os/capture.h"
#include "report/testing_files.h"
#include "run/run_folder.h"
#include "suite/cmake_values.h"
#include "suite/input_file.h"
#include "suite/variables.h"

namespace testberth::cli {
namespace {

namespace fs = std::filesystem;

// None if no run has failed here. ctest then runs everything.
Result<std::optional<std::set<std::string>>> last_failures(const ctest::BuildTree& tree) {
  std::optional<fs::directory_entry> newest;
  std::error_code error;
  for (fs::directory_iterator entry(run::temporary_in(tree.directory), error); entry != fs::directory_iterator();
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (!name.starts_with("LastTestsFailed") || !name.ends_with(".log")) continue;
    if (!newest || entry->last_write_time(error) > newest->last_write_time(error)) newest = *entry;
  }
  if (!newest) return std::nullopt;
  TRY_LET(log, suite::read_input_file(newest->path()));
  return report::names_in_log(log);
}

Result<> choose_from_last_run(Options& options, const ctest::BuildTree& tree) {
  if (options.rerun_failed) TRY(assign(options.filters.only_names, last_failures(tree)));
  const fs::path checkpoint = run::checkpoint_in(tree.directory);
  std::error_code ignored;
  TRY_LET(finished, options.resume && fs::exists(checkpoint, ignored)
                        ? os::read_bounded(checkpoint, os::kLargestHandWritten)
                        : std::string());
  for (const std::string_view line : split(finished, '\n'))
    options.filters.finished.insert(parse_integer(line).value_or(0));
  if (!options.resume && options.listing == Listing::kNone && options.worker_folder.empty())
    fs::remove(checkpoint, ignored);
  return {};
}

Result<> read_output_limits(Options& options, suite::Suite& suite) {
  const auto custom = [&](const char* flag, const std::string& name, auto& target, auto parse) -> Result<> {
    const std::string& value = suite.variables["CTEST_CUSTOM_" + name];
    const Result<> set = options.given.contains(flag) || value.empty() ? Result<>() : assign(target, parse(value));
    return set ? set : fail("CTEST_CUSTOM_{}: {}", name, set.error().message);
  };
  report::OutputLimits& limits = options.output_limits;
  TRY(custom("--test-output-size-passed", "MAXIMUM_PASSED_TEST_OUTPUT_SIZE", limits.passed, parse_count));
  TRY(custom("--test-output-size-failed", "MAXIMUM_FAILED_TEST_OUTPUT_SIZE", limits.failed, parse_count));
  return custom("--test-output-truncation", "TEST_OUTPUT_TRUNCATION", limits.truncation, parse_truncation);
}

// No shard could check a sum over cases that are in others.
bool is_summed_for_a_budget(const Test& test, const suite::Settings& settings) {
  return std::ranges::any_of(settings.budgets, [&](const Budget& budget) {
    const auto is_on = [&](Measure measure) {
      return budget.limits.contains(measure) || budget.growth.contains(measure);
    };
    if (budget.kind != Budgeted::kTest || !(is_on(Measure::kTime) || is_on(Measure::kOutput))) return false;
    const auto expression = suite::Expression::parse(budget.pattern);
    return expression && expression->selects(test, nullptr);
  });
}

}  // namespace

suite::Expectation expectation_of(const Test& test, history::History& history) {
  const std::vector<Profile>& profiles = history.profiles_of({test.name, test.occurrence});
  const auto amount = [](const std::optional<SizeSpec>& size) {
    return size && !size->is_share ? std::optional(size->of(0)) : std::nullopt;
  };
  if (profiles.empty()) return {amount(test.gpu_memory), amount(test.host_memory)};
  const Profile& latest = profiles.front();
  return {latest.gpu > 0 || !test.gpu_memory ? latest.gpu : amount(test.gpu_memory), latest.host, latest.seconds, true};
}

Result<suite::Suite> prepare_suite(Options& options, const ctest::BuildTree& tree, const suite::Settings& settings,
                                   history::History& history) {
  const os::Countdown time_left = time_before_tests(options);
  TRY(choose_from_last_run(options, tree));
  for (std::string* file :
       {&options.filters.names_file, &options.filters.excluded_names_file, &options.resource_spec_file}) {
    std::error_code ignored;
    if (!file->empty() && !fs::exists(*file, ignored)) *file = fs::path(tree.directory) / *file;
  }
  const suite::Expect expect = [&](const Test& test) { return expectation_of(test, history); };
  TRY_LET(suite, ctest::load_suite(tree, options.filters, options.environment, settings, expect, time_left));
  if (options.filters.only_names && suite.tests.empty())
    suite.warnings.emplace_back("the tests that failed last time are no longer there");
  TRY(read_output_limits(options, suite));
  std::minstd_rand random(options.random_seed.value_or(0));
  for (Test& test : suite.tests) {
    test.command.insert(test.command.end(), options.test_arguments.begin(), options.test_arguments.end());
    test.chooses_gpus |= suite::names_its_gpus(test, options.environment);
    test.has_own_driver = suite::names_its_driver(test);
    if (options.shard && is_summed_for_a_budget(test, settings)) test.split = Split::kNo;
    test.capture = test.capture.value_or(options.capture);
    if (options.limits.on_each_gpu || options.kept_whole.contains(test.name)) test.split = Split::kNo;
    if (options.repeat) test.repeat = options.repeat;
    if (options.random_seed && options.listing == Listing::kNone) test.cost = static_cast<double>(random());
  }
  const Environment environment = test_environment(options, tree, suite);
  cases::split_tests(
      suite, options.split, options.limits.jobs, environment,
      [&](const Test& test) { return attempt::find_executable(test, tree.configuration, environment); }, time_left);
  return std::move(suite);
}

Environment test_environment(const Options& options, const ctest::BuildTree& tree, const suite::Suite& suite) {
  Environment environment = suite.environment;
  environment.merge(without_own_variables(options.environment));
  environment.erase("CTEST_RESOURCE_GROUP_COUNT");
  if (!tree.configuration.empty()) environment["CMAKE_CONFIG_TYPE"] = tree.configuration;
  if (options.given.contains("--interactive-debug-mode") ? options.interactive : !options.writes_test_xml) {
    environment["CTEST_INTERACTIVE_DEBUG_MODE"] = "1";
  } else {
    if (!options.environment.contains("CTEST_INTERACTIVE_DEBUG_MODE"))
      environment.erase("CTEST_INTERACTIVE_DEBUG_MODE");
    environment["DART_TEST_FROM_DART"] = "1";
    environment["DASHBOARD_TEST_FROM_CTEST"] = tree.cmake_version.empty() ? "1" : tree.cmake_version;
  }
  return environment;
}

Result<> run_hooks(const std::string& commands, const ctest::BuildTree& tree, const Environment& environment,
                   const os::Countdown& time_left) {
  for (const std::string& line : suite::split_list(commands)) {
    os::Command command{.environment = assignments_of(environment), .directory = tree.directory};
    // Words and quotes, but no shell.
    std::istringstream words(line);
    for (std::string word; (words >> std::ws) && words >> std::quoted(word, words.peek() == '\'' ? '\'' : '"');)
      command.arguments.push_back(word);
    if (command.arguments.empty()) continue;
    const auto done = os::run_and_capture(command, time_left.left());
    if (!done && time_left.has_run_out())
      return fail("'{}' in {} ran into the deadline: {}", line, tree.custom_file, done.error().message);
    if (!done) return tl::unexpected(done.error());
    print(done->output);
    print_error(done->errors);
    if (!done->succeeded) return fail("a command in {} failed: {}", tree.custom_file, line);
  }
  return {};
}

Result<suite::Settings> read_settings(Options& options, const ctest::BuildTree& tree) {
  const std::string& file = options.settings_file.empty() ? tree.settings_file : options.settings_file;
  if (file.empty()) return suite::Settings();
  TRY_LET(settings, suite::read_settings(file));
  for (const suite::Setting& setting : settings.flags) TRY(apply_setting(options, setting));
  return std::move(settings);
}

}  // namespace testberth::cli
