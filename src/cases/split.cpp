#include "cases/split.h"

#include <algorithm>

#include "base/text.h"
#include "platform/capture.h"
#include "platform/files.h"
#include "suite/variables.h"

namespace testberth::cases {
namespace {

constexpr size_t kLargestBatch = 100;
constexpr Seconds kListingTimeout = 60;

// As a flag or as a variable.
bool sets_option(const Test& test, const Environment& environment, const std::string& option) {
  const auto names_it = [&](const std::string& word) { return to_lower(word).find(option) != std::string::npos; };
  return std::ranges::any_of(test.command, names_it) || environment.contains(to_upper(option));
}

Result<> check_splittable(const Test& test, const Environment& environment) {
  if (test.will_fail || test.skip_return_code || !test.pass_patterns.empty() || !test.fail_patterns.empty() ||
      !test.skip_patterns.empty()) {
    return fail("its properties judge the program as a whole");
  }
  if (!test.fixtures_setup.empty() || !test.fixtures_cleanup.empty()) return fail("it sets up or cleans up a fixture");
  if (!test.after.empty()) return fail("the tests that it waits for may change what cases it has");
  if (test.repeat.value_or(Repeat()).times > 1) return fail("it is repeated");
  if (sets_option(test, environment, "gtest_total_shards")) return fail("it is sharded already");
  if (sets_option(test, environment, "gtest_output"))
    return fail("its batches would overwrite one another's --gtest_output");
  return {};
}

// Any other program might run its test when it is asked for a list.
bool mentions_googletest(const std::string& executable) {
  std::string window;
  bool found = false;
  static_cast<void>(platform::read_pieces(executable, [&](std::string_view piece) {
    window = window.substr(window.size() - std::min<size_t>(window.size(), 32)) + std::string(piece);
    found = window.find("This program contains tests written using") != std::string::npos ||
            window.find("libgtest") != std::string::npos;
    return !found;
  }));
  return found;
}

Result<std::vector<std::string>> cases_in(std::string_view listing) {
  std::vector<std::string> cases;
  std::string group;
  for (const std::string_view line : split(listing, '\n')) {
    const std::string name(trim(line.substr(0, line.find("  #"))));
    if (name.empty()) continue;
    if (!line.starts_with("  ") && name.ends_with('.')) group = name;
    if (!line.starts_with("  ") || group.empty()) continue;
    if (cases.emplace_back(group + name).find_first_of(" ,:*?-") != std::string::npos) {
      return fail("no --gtest_filter can name its case {}", cases.back());
    }
  }
  return cases;
}

// A batch needs a program that heeds a filter and prints GoogleTest's usual lines. Flags, listeners or its own main()
// may change either, which shows when it is asked to run no case at all.
Result<std::vector<std::string>> list_cases(const Test& test, const std::string& executable, Environment environment,
                                            const platform::Countdown& time_left) {
  TRY(check_splittable(test, environment));
  ask_for_plain_results(environment);
  const auto ask = [&](std::initializer_list<const char*> flags) {
    platform::Command command{test.command, assignments_of(environment), test.directory};
    command.arguments.front() = executable;
    command.arguments.insert(command.arguments.end(), flags.begin(), flags.end());
    return platform::run_and_capture(command, std::min(kListingTimeout, time_left.left()));
  };
  TRY_LET(listed, ask({"--gtest_list_tests"}));
  if (!listed.succeeded) return fail("--gtest_list_tests failed");
  TRY_LET(cases, cases_in(listed.output));
  if (cases.size() < 2) return cases;
  TRY_LET(filtered, ask({"--gtest_list_tests", "--gtest_filter=-*"}));
  if (cases_in(filtered.output).value_or(cases).size() == cases.size()) return fail("it does not heed --gtest_filter");
  TRY_LET(idle, ask({"--gtest_filter=-*"}));
  if (idle.output.find("[==========] Running 0 tests") == std::string::npos)
    return fail("it does not print GoogleTest's usual lines, so its cases' results could not be told; it runs whole");
  return cases;
}

bool is_disabled(const Test& test, const std::string& name, const Environment& environment) {
  if (sets_option(test, environment, "gtest_also_run_disabled_tests")) return false;
  return name.starts_with("DISABLED_") || name.find(".DISABLED_") != std::string::npos ||
         name.find("/DISABLED_") != std::string::npos;
}

std::vector<Test> as_cases(const Test& whole, const std::vector<std::string>& names, int jobs,
                           const Environment& environment) {
  // Two batches for each job, so that one slow batch does not leave the others idle.
  const size_t batches = jobs == 1 ? 1 : 2 * static_cast<size_t>(jobs);
  const auto is_enabled = [&](const std::string& name) { return !is_disabled(whole, name, environment); };
  const auto count = static_cast<size_t>(std::ranges::count_if(names, is_enabled));
  std::vector<Test> cases;
  for (const std::string& name : names) {
    Test& one = cases.emplace_back(whole);
    one.name += "/" + name;
    one.disabled = is_disabled(whole, name, environment);
    one.split_case = {static_cast<int>(cases.size()), name,
                      one.disabled ? 1 : std::min((names.size() + batches - 1) / batches, kLargestBatch), count,
                      whole.name};
  }
  return cases;
}

}  // namespace

// As variables, since an old GoogleTest answers a flag that it does not know by printing its help and exiting 0.
void ask_for_plain_results(Environment& environment) {
  environment["GTEST_COLOR"] = "no";
  environment["GTEST_BRIEF"] = "0";
}

std::vector<std::string> split_tests(std::vector<Test>& suite, Split by_default, int jobs,
                                     const Environment& environment, const FindExecutable& find_executable,
                                     const platform::Countdown& time_left) {
  const auto is_wanted = [&](const Test& test) {
    return test.split.value_or(by_default) != Split::kNo && !test.disabled;
  };
  if (std::ranges::none_of(suite, is_wanted)) return {};
  std::vector<std::string> warnings;
  std::vector<Test> tests;
  std::vector<TestId> first_of;  // each old test's place in the new list
  for (Test& test : suite) {
    first_of.emplace_back(tests.size());
    const auto executable = is_wanted(test) ? find_executable(test) : std::nullopt;
    const Environment variables = suite::with_properties(environment, test).value_or(environment);
    Result<std::vector<std::string>> names;
    if (executable && !time_left.has_run_out() && (test.split || mentions_googletest(*executable)))
      names = list_cases(test, *executable, variables, time_left);
    if (!names) warnings.push_back(fmt::format("test {} is not split: {}", test.name, names.error().message));
    test.split = test.split.value_or(by_default);
    std::ranges::move(names && names->size() > 1 ? as_cases(test, *names, jobs, variables) : std::vector{test},
                      std::back_inserter(tests));
  }
  first_of.emplace_back(tests.size());
  for (Test& test : tests) {
    for (std::vector<TestId>* ids : {&test.after, &test.setups, &test.cleanups}) {
      for (const TestId old : std::exchange(*ids, {})) {
        for (TestId id = first_of[old]; id < first_of[old + 1]; ++id) ids->push_back(id);
      }
    }
  }
  suite = std::move(tests);
  return warnings;
}

}  // namespace testberth::cases
