#include "suite/suite.h"

#include <algorithm>
#include <set>

#include "core/regex.h"
#include "suite/cmake_values.h"
#include "suite/ctest_reader.h"
#include "suite/native_reader.h"

namespace testberth::suite {
namespace {

Result<Declarations> read_declarations(const BuildTree& tree, const Environment& environment) {
  auto native = read_natively(tree);
  if (native) return std::move(*native);
  const Obstacle& obstacle = native.error();
  if (obstacle.kind == Obstacle::Kind::kBroken) return fail("{}", obstacle.message);
  auto recorded = read_through_ctest(tree, environment);
  if (recorded) return recorded;
  if (obstacle.kind == Obstacle::Kind::kLooksBroken) return fail("{}", obstacle.message);
  if (recorded.error().message.starts_with("CMake Error at " + tree.directory)) return recorded;
  return fail("{}, and ctest cannot read it either: {}", obstacle.message, recorded.error().message);
}

}  // namespace

Result<Suite> load_suite(const BuildTree& tree, const Filters& filters, const Environment& environment) {
  TRY_LET(declared, read_declarations(tree, environment));
  const std::vector<std::string> ignored = split_list(declared.variables["CTEST_CUSTOM_TESTS_IGNORE"]);
  declared.variables.erase("CTEST_CUSTOM_TESTS_IGNORE");
  for (const auto& [name, value] : declared.variables) {
    if (!value.empty()) return fail("{} sets {}, which is not supported yet", tree.directory, name);
  }
  for (Test& test : declared.tests) {
    if (!test.directory.starts_with('/')) test.directory = resolve_subdirectory(tree.directory, test.directory);
  }
  TRY_LET(selection, select_tests(std::move(declared.tests), filters, ignored));
  return Suite{std::move(selection), std::move(declared.environment)};
}

Result<> check_supported(const std::vector<Test>& tests) {
  for (const Test& test : tests) {
    if (test.disabled || test.unsupported.empty()) continue;
    return fail("{}: test {} has the property {}, which is not supported yet; leave the test out with -E",
                test.declared_at, test.name, test.unsupported.front());
  }
  return {};
}

std::vector<std::string> warnings_about(const std::vector<Test>& tests) {
  std::vector<std::string> warnings;
  if (std::ranges::any_of(tests, &Test::has_resource_groups)) {
    warnings.emplace_back("RESOURCE_GROUPS has no effect without a resource spec file; tests are measured instead");
  }
  std::set<std::string_view> checked;
  for (const Test& test : tests) {
    for (const auto* patterns : {&test.pass_patterns, &test.fail_patterns, &test.skip_patterns}) {
      for (const std::string& pattern : *patterns) {
        if (!checked.insert(pattern).second) continue;
        if (const auto regex = Regex::compile(pattern); !regex) {
          warnings.push_back(fmt::format("test {}: {}, so it never matches", test.name, regex.error().message));
        }
      }
    }
  }
  return warnings;
}

}  // namespace testberth::suite
