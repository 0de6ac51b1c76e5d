#include "cases/batch.h"

#include <filesystem>

#include "base/text.h"
#include "cases/split.h"

namespace testberth::cases {

Result<> prepare_batch(const std::vector<Test>& tests, const Start& start, const std::string& log,
                       platform::Command& command, Environment& environment) {
  std::vector<std::string> names;
  names.reserve(start.tests.size());
  for (const TestId id : start.tests) names.push_back(tests[id].split_case.name);
  if (!start.is_whole) command.arguments.push_back("--gtest_filter=" + join(names, ":"));
  cases::ask_for_plain_results(environment);
  if (tests[start.tests.front()].split != Split::kInScratchFolders) return {};

  command.directory = fmt::format("{}.{}.scratch", log, start.attempt);
  std::error_code error;
  if (log.empty() || !std::filesystem::create_directory(command.directory, error)) {
    return fail("cannot create a scratch folder: {}", error ? error.message() : "this run has no folder");
  }
  environment["TEST_TMPDIR"] = command.directory + "/";
  return {};
}

}  // namespace testberth::cases
