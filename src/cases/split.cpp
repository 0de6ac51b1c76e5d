#include "cases/split.h"

#include <algorithm>

#include "base/paths.h"
#include "base/text.h"
#include "cases/catch2.h"
#include "cases/doctest.h"
#include "cases/googletest.h"
#include "platform/files.h"
#include "suite/variables.h"

namespace testberth::cases {
namespace {

enum class Framework { kGoogleTest, kCatch2Version2, kCatch2Version3, kDoctest, kPytest };

Result<> check_splittable(const Test& test) {
  if (test.will_fail || test.skip_return_code || !test.pass_patterns.empty() || !test.fail_patterns.empty() ||
      !test.skip_patterns.empty() || test.convention == Convention::kMesonTap || test.success_code != 0) {
    return fail("its properties judge the program as a whole");
  }
  if (!test.fixtures_setup.empty() || !test.fixtures_cleanup.empty()) return fail("it sets up or cleans up a fixture");
  if (!test.after.empty()) return fail("the tests that it waits for may change what cases it has");
  if (test.repeat.value_or(Repeat()).times > 1) return fail("it is repeated");
  return {};
}

// By words that the framework leaves in the file. Any other program might run its test when it is asked for a list.
std::optional<Framework> framework_in(const std::string& executable) {
  constexpr auto kMarks = std::to_array<std::pair<std::string_view, Framework>>({
      {"This program contains tests written using", Framework::kGoogleTest},
      {"libgtest", Framework::kGoogleTest},
      {"list all/matching test cases names only", Framework::kCatch2Version2},
      {"--list-listeners", Framework::kCatch2Version3},
      {"libCatch2", Framework::kCatch2Version3},
      {"dt-list-test-cases", Framework::kDoctest},
  });
  constexpr size_t kOverlap = 64;
  std::string window;
  std::optional<Framework> found;
  static_cast<void>(platform::read_pieces(executable, [&](std::string_view piece) {
    window = window.substr(window.size() - std::min(window.size(), kOverlap)) + std::string(piece);
    for (const auto& [mark, framework] : kMarks) {
      if (!found && window.find(mark) != std::string::npos) found = framework;
    }
    return !found;
  }));
  return found;
}

// A test that asks to be split may be a wrapper, whose program is among its arguments or out of sight.
std::optional<Framework> framework_of(const Test& test, const std::string& executable, bool has_asked) {
  if (runs_pytest(test.command)) return Framework::kPytest;
  std::optional<Framework> found = framework_in(executable);
  if (found || !has_asked) return found;
  for (size_t place = 1; place < test.command.size() && !found; ++place) {
    const std::filesystem::path file = std::filesystem::path(test.directory) / test.command[place];
    std::error_code ignored;
    if (std::filesystem::is_regular_file(file, ignored)) found = framework_in(path_text(file));
  }
  return found.value_or(Framework::kGoogleTest);
}

Result<std::vector<Test>> cases_of(const Test& test, const std::string& executable, Framework framework,
                                   const Splitting& splitting) {
  TRY(check_splittable(test));
  TRY_LET(environment, suite::with_properties(splitting.environment, test));
  const Program program{test, executable, std::move(environment), splitting.time_left};
  if (framework == Framework::kGoogleTest) return googletest_cases(program, splitting.jobs);
  if (framework == Framework::kDoctest) return doctest_cases(program);
  if (framework == Framework::kPytest) return pytest_cases(program, splitting.environment, splitting.pytest);
  return catch2_cases(program, framework == Framework::kCatch2Version2 ? 2 : 3);
}

// `first_of` has each old test's place in the new list, and then that list's size.
void point_at_cases(std::vector<Test>& tests, const std::vector<TestId>& first_of) {
  for (Test& test : tests) {
    for (std::vector<TestId>* ids : {&test.after, &test.setups, &test.cleanups}) {
      for (const TestId old : std::exchange(*ids, {})) {
        for (TestId id = first_of[old]; id < first_of[old + 1]; ++id) ids->push_back(id);
      }
    }
  }
}

}  // namespace

std::vector<std::string> split_tests(std::vector<Test>& suite, const Splitting& splitting) {
  const auto is_wanted = [&](const Test& test) {
    return test.split.value_or(splitting.by_default) != Split::kNo && !test.disabled && !test.in_worker;
  };
  if (std::ranges::none_of(suite, is_wanted)) return {};
  std::vector<std::string> warnings;
  std::vector<std::string> of_no_framework;
  std::vector<Test> tests;
  std::vector<TestId> first_of;
  for (Test& test : suite) {
    first_of.emplace_back(tests.size());
    const auto executable =
        is_wanted(test) && !splitting.time_left.has_run_out() ? splitting.find_executable(test) : std::nullopt;
    const auto framework = executable ? framework_of(test, *executable, test.split.has_value()) : std::nullopt;
    if (executable && !framework) of_no_framework.push_back(test.name);
    test.split = test.split.value_or(splitting.by_default);
    auto cases = executable && framework ? cases_of(test, *executable, *framework, splitting) : std::vector<Test>();
    if (!cases) warnings.push_back(fmt::format("test {} is not split: {}", test.name, cases.error().message));
    std::ranges::move(cases && cases->size() > 1 ? std::move(*cases) : std::vector{test}, std::back_inserter(tests));
  }
  first_of.emplace_back(tests.size());
  point_at_cases(tests, first_of);
  suite = std::move(tests);
  if (!of_no_framework.empty())
    warnings.push_back(fmt::format("these show no GoogleTest, Catch2, doctest or pytest, and are not split: {}",
                                   some_of(of_no_framework)));
  return warnings;
}

Result<> make_scratch_folder(const Start& start, const std::string& log, platform::Command& command,
                             Environment& environment) {
  command.directory = fmt::format("{}.{}.scratch", log, start.attempt);
  std::error_code error;
  if (log.empty() || !std::filesystem::create_directory(command.directory, error)) {
    return fail("cannot create a scratch folder: {}", error ? error.message() : "this run has no folder");
  }
  environment["TEST_TMPDIR"] = command.directory + "/";
  return {};
}

}  // namespace testberth::cases
