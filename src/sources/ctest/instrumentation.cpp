#include "sources/ctest/instrumentation.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "platform/files.h"
#include "report/ctest_words.h"

namespace testberth::ctest {
namespace {

namespace fs = std::filesystem;

fs::path instrumentation_in(const BuildTree& tree) {
  return fs::path(tree.directory) / ".cmake/instrumentation/v1";
}

fs::path users_cmake_folder(const Environment& environment) {
  if (environment.contains("CMAKE_CONFIG_DIR")) return value_of(environment, "CMAKE_CONFIG_DIR");
  if (environment.contains("XDG_CONFIG_HOME")) return value_of(environment, "XDG_CONFIG_HOME") + "/cmake";
  if (environment.contains("LOCALAPPDATA")) return value_of(environment, "LOCALAPPDATA") + "/CMake";
  return value_of(environment, "HOME") + "/.config/cmake";
}

std::string snippet_of(const RunRecord& run, const AttemptRecord& attempt, const Test& test,
                       const std::string& configuration) {
  const Verdict verdict = run.gravest_outcome_of(attempt).result.value_or(TestResult()).verdict;
  const auto milliseconds = [](Seconds seconds) { return static_cast<std::int64_t>(seconds * 1000); };
  const nlohmann::json snippet{{"version", {{"major", 1}, {"minor", 0}}},
                               {"role", "test"},
                               {"testName", test.name},
                               {"command", report::command_line(test, attempt.executable)},
                               {"workingDir", test.directory},
                               {"config", configuration},
                               {"result", verdict.exit_code},
                               {"timeStart", 1000 * run.began.unix_time + milliseconds(attempt.start)},
                               {"duration", milliseconds(attempt.end->measurement.seconds)}};
  return snippet.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace

bool is_instrumented(const BuildTree& tree, const Environment& environment) {
  const auto has_query = [](const fs::path& folder) {
    return std::ranges::any_of(platform::entry_names(folder),
                               [](const std::string& name) { return name.ends_with(".json"); });
  };
  return report::is_at_least(tree.cmake_version, 4, 3) &&
         (has_query(instrumentation_in(tree) / "query") || has_query(instrumentation_in(tree) / "query/generated") ||
          has_query(users_cmake_folder(environment) / "instrumentation/v1/query"));
}

Result<> write_snippets(const BuildTree& tree, const std::vector<Test>& tests, const RunRecord& run) {
  const fs::path data = instrumentation_in(tree) / "data";
  std::error_code ignored;
  fs::create_directories(data, ignored);
  const std::string time = platform::local_time_text(run.began.unix_time, "%Y-%m-%dT%H-%M-%S-0000");
  for (const AttemptRecord& attempt : run.attempts) {
    if (!attempt.end || !attempt.launched) continue;
    const std::string snippet = snippet_of(run, attempt, tests[attempt.tests.front()], tree.configuration);
    TRY(platform::replace_file(data / fmt::format("test-{}-{}.json", digest_of(snippet), time), snippet));
  }
  return {};
}

// A listing fires the hook too, and runs nothing. But it would replace the log of our run.
Result<platform::Captured> fire_hook(const BuildTree& tree, const Environment& environment,
                                     const platform::Countdown& time_left) {
  platform::Command listing{
      {real_ctest(tree.ctest, environment), "-N", "-Q"}, assignments_of(environment), tree.directory};
  if (!tree.configuration.empty()) listing.arguments.insert(listing.arguments.end(), {"-C", tree.configuration});
  const fs::path log = temporary_in(tree.directory) / "LastTest.log";
  const fs::path aside = temporary_in(tree.directory) / "LastTest.kept";
  std::error_code ignored;
  fs::rename(log, aside, ignored);
  auto done = platform::run_and_capture(listing, time_left.left());
  fs::rename(aside, log, ignored);
  return done;
}

}  // namespace testberth::ctest
