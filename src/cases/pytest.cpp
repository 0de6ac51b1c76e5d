#include "cases/pytest.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <random>
#include <span>

#include "base/paths.h"
#include "base/text.h"
#include "platform/files.h"
#include "platform/scratch_folder.h"
#include "platform/this_process.h"
#include "suite/test_keys.h"
#include "suite/variables.h"

namespace testberth::cases {
namespace {

using Words = std::vector<std::string>;

constexpr const char* kRoleVariable = "TESTBERTH_PYTEST";
constexpr const char* kFolderVariable = "TESTBERTH_PYTEST_FOLDER";

// The word after which pytest's own arguments begin.
Words::const_iterator find_pytest(const Words& command) {
  return std::ranges::find_if(command, [&](const std::string& word) {
    const std::string name = std::filesystem::path(word).filename().string();
    const bool is_module = &word != command.data() && *(&word - 1) == "-m";
    std::error_code ignored;
    const bool is_program = &word == command.data() || std::filesystem::is_regular_file(word, ignored) ||
                            (word == name && std::ranges::count(command, "env") > 0);
    return word == "-mpytest" || (is_module && word == "pytest") ||
           (is_program && (name == "pytest" || name == "pytest-3" || name == "py.test"));
  });
}

// The plugin comes by a folder on PYTHONPATH, so that nothing needs to be installed.
Result<Test> with_plugin(Test test) {
  TRY_LET(library, platform::own_library_folder());
  const std::string folder = path_text(library / "python");
  const auto place = find_pytest(test.command) - test.command.cbegin();
  for (std::string& word : std::span(test.command).first(static_cast<size_t>(place))) {
    if (word.starts_with("PYTHONPATH=")) word += ":" + folder;  // as `cmake -E env` sets it
  }
  test.command.insert(test.command.begin() + place + 1, {"-p", "testberth_pytest"});
  test.environment_modification.push_back("PYTHONPATH=path_list_append:" + folder);
  test.environment.push_back(std::string(kRoleVariable) + "=work");
  return test;
}

// Tests may be made from a set, whose order must then be the same in every process.
void share_hash_seed(Test& test, const Environment& environment, bool is_distributed) {
  const std::string own = value_of(suite::with_properties(environment, test).value_or(environment), "PYTHONHASHSEED");
  if (!own.empty() && own != "random") return;
  test.environment.push_back(fmt::format("PYTHONHASHSEED={}", is_distributed ? 0 : std::random_device()()));
  test.environment.emplace_back("TESTBERTH_PYTEST_SEEDED=1");
}

Result<platform::Captured> run_in_role(const Test& test, const Environment& environment, const char* role,
                                       const std::string& folder, Seconds timeout) {
  TRY_LET(variables, suite::with_properties(environment, test));
  variables[kRoleVariable] = role;
  variables[kFolderVariable] = folder;
  return platform::run_and_capture({test.command, assignments_of(variables), test.directory}, timeout);
}

Error why_nothing_was_listed(const Test& whole, const platform::Captured& captured) {
  constexpr size_t kMostQuoted = 8192;
  const std::string command = join({whole.command.begin(), find_pytest(whole.command) + 1}, " ");
  const std::string said(trim(captured.output + captured.errors));
  if (said.empty()) return {fmt::format("{} listed no tests and said nothing; is it pytest 7 or later?", command)};
  if (said.find("No module named pytest") != std::string::npos)
    return {
        fmt::format("{} has no pytest; install it there, or name another Python with --python", whole.command.front())};
  return {fmt::format("{} ended before it had listed the tests:\n{}", command,
                      said.substr(said.size() - std::min(said.size(), kMostQuoted)))};
}

Result<> apply_marker(Test& test, const nlohmann::json& listed) {
  for (const auto& [key, value] : listed.at("keys").items()) {
    if (const auto set = suite::set_test_key(test, key, value); !set)
      return fail("{}: in its testberth marker, {}", test.name, set.error().message);
  }
  for (const auto& assignment : listed.at("env")) suite::set_variable(test, assignment);
  return {};
}

Result<Collection> read_listing(Test model, const nlohmann::json& listing, const PytestOptions& options) {
  Collection collection{.goes_on_after_errors = listing.at("goes_on_after_errors"),
                        .was_parallel = listing.at("was_parallel"),
                        .has_coverage = listing.at("has_coverage"),
                        .most_failures = listing.at("most_failures"),
                        .junit_file = listing.at("junit_file"),
                        .shuffle_seed = listing.at("shuffle_seed")};
  if (!collection.shuffle_seed.empty())
    model.command.insert(find_pytest(model.command) + 1, "--randomly-seed=" + collection.shuffle_seed);
  std::map<std::string, int> namesakes;
  collection.tests.reserve(listing.at("tests").size());
  for (const nlohmann::json& listed : listing.at("tests")) {
    Test& test = (listed.at("is_error") ? collection.errors : collection.tests).emplace_back(model);
    test.name = listed.at("id");
    test.occurrence = namesakes[test.name]++;
    test.in_worker = {test.name,
                      test.occurrence,
                      model.number,
                      listed.at("group"),
                      listing.at("tests").size(),
                      options.collect_timeout};
    std::ranges::copy(listed.at("labels").get<Words>(), std::back_inserter(test.labels));
    std::ranges::sort(test.labels);
    test.labels.erase(std::unique(test.labels.begin(), test.labels.end()), test.labels.end());
    std::ranges::copy(listed.at("locks").get<Words>(), std::back_inserter(test.resource_locks));
    TRY(apply_marker(test, listed));
  }
  return collection;
}

}  // namespace

bool runs_pytest(const std::vector<std::string>& command) {
  return find_pytest(command) != command.end();
}

Result<Collection> collect(const Test& whole, const Environment& environment, const PytestOptions& options,
                           const platform::Countdown& time_left) {
  TRY_LET(model, with_plugin(whole));
  share_hash_seed(model, environment, options.is_distributed);
  TRY_LET(folder, platform::ScratchFolder::create(environment));
  const platform::Countdown patience(std::min(options.collect_timeout, time_left.left()));
  const auto captured = run_in_role(model, environment, "list", path_text(folder.path()), patience.left());
  if (!captured && patience.has_run_out()) {
    const std::string module = platform::read_file(folder.path() / "collecting").value_or("");
    return fail("pytest was still {} after {}{}",
                module.empty() ? "loading its plugins and conftest.py" : "collecting " + module,
                format_duration(options.collect_timeout),
                time_left.has_run_out() ? " at most" : "; if it is only slow, raise --collect-timeout");
  }
  if (!captured) return tl::unexpected(captured.error());
  const auto listing = platform::read_bounded(folder.path() / "listing.json");
  if (!listing) return tl::unexpected(why_nothing_was_listed(whole, *captured));
  try {
    return read_listing(std::move(model), nlohmann::json::parse(*listing), options);
  } catch (const nlohmann::json::exception&) {
    return fail("pytest's list of tests was cut short; is {} full?", path_text(folder.path().parent_path()));
  }
}

Result<std::vector<Test>> pytest_cases(const Program& program, const Environment& environment,
                                       const PytestOptions& options) {
  Test whole = program.test;
  if (whole.split == Split::kInScratchFolders)
    return fail("pytest's workers cannot have a scratch folder for each test");
  if (!whole.resource_groups.empty() || whole.wants_affinity)
    return fail("a worker could not change its resource groups or its CPUs from test to test");
  whole.command.front() = program.executable;
  TRY_LET(collection, collect(whole, environment, options, program.time_left));
  if (!collection.errors.empty()) return fail("pytest cannot collect {}", collection.errors.front().name);
  if (collection.has_coverage || !collection.junit_file.empty())
    return fail("its workers would each write a part of its --cov or --junitxml");
  std::vector<Test> cases;
  for (Test& test : collection.tests) {
    const std::string node_id = test.name;
    test.occurrence += whole.occurrence;
    add_case(cases, std::move(test), whole, node_id, collection.tests.size());
  }
  return cases;
}

void keep_coverage_in(const std::string& folder, Test& test) {
  test.environment.push_back(fmt::format("{}={}", kFolderVariable, folder));
}

Result<platform::Captured> report_coverage(const Test& whole, const Environment& environment, const std::string& folder,
                                           const platform::Countdown& time_left) {
  TRY_LET(model, with_plugin(whole));
  return run_in_role(model, environment, "report-coverage", folder, time_left.left());
}

}  // namespace testberth::cases
