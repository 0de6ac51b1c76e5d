#include "sources/ctest/load.h"

#include <algorithm>
#include <set>

#include "base/paths.h"
#include "base/regex.h"
#include "sources/ctest/ctest_reader.h"
#include "sources/ctest/native_reader.h"
#include "suite/cmake_values.h"
#include "suite/resource_files.h"

namespace testberth::ctest {
namespace {

Result<Declarations> read_declarations(const BuildTree& tree, const Environment& environment,
                                       const platform::Countdown& time_left) {
  auto native = read_natively(tree, environment, time_left);
  if (native) return std::move(*native);
  const Obstacle& obstacle = native.error();
  if (obstacle.kind == Obstacle::Kind::kBroken) return fail("{}", obstacle.message);
  auto recorded = read_through_ctest(tree, environment, time_left);
  if (recorded || time_left.has_run_out()) return recorded;
  if (obstacle.kind == Obstacle::Kind::kLooksBroken) return fail("{}", obstacle.message);
  if (recorded.error().message.starts_with("CMake Error at " + tree.directory)) return recorded;
  return fail("{}, and ctest cannot read it either: {}", obstacle.message, recorded.error().message);
}

void warn_of_broken_patterns(LoadedSuite& suite) {
  std::set<std::string_view> checked;
  for (const Test& test : suite.tests) {
    for (const auto* patterns :
         {&test.pass_patterns, &test.fail_patterns, &test.skip_patterns, &test.timeout_patterns}) {
      for (const std::string& pattern : *patterns) {
        if (!checked.insert(pattern).second) continue;
        if (const auto regex = Regex::compile(pattern); !regex) {
          suite.warnings.push_back(fmt::format("test {}: {}, so it never matches", test.name, regex.error().message));
        }
      }
    }
  }
}

Result<> check_generator(const Test& generator, const std::vector<Test>& tests) {
  if (generator.fixtures_setup.size() != 1 || !is_full_path(generator.generated_spec_file)) {
    return fail("{}: GENERATED_RESOURCE_SPEC_FILE needs an absolute path and exactly one FIXTURES_SETUP",
                generator.declared_at);
  }
  for (const Test& test : tests) {
    if (&test != &generator && !test.generated_spec_file.empty()) {
      return fail("{}: only one test may have GENERATED_RESOURCE_SPEC_FILE", test.declared_at);
    }
    if (!test.resource_groups.empty() &&
        !std::ranges::binary_search(test.fixtures_required, generator.fixtures_setup.front())) {
      return fail("{}: a test with RESOURCE_GROUPS must require the fixture {}, which generates the spec file",
                  test.declared_at, generator.fixtures_setup.front());
    }
  }
  return {};
}

}  // namespace

Result<LoadedSuite> load_suite(const BuildTree& tree, const suite::Filters& filters, const Environment& environment,
                               const suite::Settings& settings, const suite::Expect& expect,
                               const platform::Countdown& time_left) {
  TRY_LET(declared, read_declarations(tree, environment, time_left));
  for (Test& test : declared.tests) {
    if (!is_full_path(test.directory)) test.directory = resolve_subdirectory(tree.directory, test.directory);
  }
  TRY(suite::apply_settings(settings, expect, declared.tests));
  LoadedSuite suite{.environment = std::move(declared.environment),
                    .variables = std::move(declared.variables),
                    .warnings = suite::label_warnings(declared.tests, filters)};
  std::ranges::move(suite::idle_settings(settings, declared.tests), std::back_inserter(suite.warnings));
  TRY_LET(tests, suite::select_tests(std::move(declared.tests), filters,
                                     suite::split_list(suite.variables["CTEST_CUSTOM_TESTS_IGNORE"]), expect));
  suite.tests = std::move(tests);
  warn_of_broken_patterns(suite);
  return suite;
}

Result<std::optional<ResourceSpec>> resource_spec_of(LoadedSuite& suite, const std::string& file) {
  const std::string path = file.empty() ? suite.variables["CTEST_RESOURCE_SPEC_FILE"] : file;
  const auto generator =
      std::ranges::find_if(suite.tests, [](const Test& test) { return !test.generated_spec_file.empty(); });
  if (generator != suite.tests.end()) {
    if (!path.empty())
      return fail("{}: GENERATED_RESOURCE_SPEC_FILE cannot be used with another spec file", generator->declared_at);
    TRY(check_generator(*generator, suite.tests));
    return std::nullopt;
  }
  if (!path.empty())
    return suite::read_resource_spec(path).map([](ResourceSpec spec) { return std::optional(std::move(spec)); });
  if (std::ranges::any_of(suite.tests, [](const Test& test) { return !test.resource_groups.empty(); })) {
    suite.warnings.emplace_back(
        "RESOURCE_GROUPS has no effect without a resource spec file; tests are measured instead");
  }
  return std::nullopt;
}

}  // namespace testberth::ctest
