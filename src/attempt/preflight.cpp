#include "attempt/preflight.h"

#include <filesystem>

#include "base/paths.h"
#include "base/text.h"
#include "model/executable_places.h"
#include "platform/command.h"

namespace testberth::attempt {
namespace {

namespace fs = std::filesystem;

bool is_file(const fs::path& path) {
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  return fs::exists(status) && !fs::is_directory(status);
}

tl::unexpected<Verdict> not_run(std::string reason, std::string brief = "") {
  return tl::unexpected(Verdict{.status = Status::kNotRun, .reason = std::move(reason), .brief = std::move(brief)});
}

}  // namespace

std::optional<std::string> find_executable(const Test& test, const std::string& configuration,
                                           const Environment& environment) {
  const fs::path directory = test.directory;
  const fs::path given = test.command.front();
  if (given.is_absolute() && is_file(given)) return path_text(given);  // nearly always, so before any list is made
  for (const std::string& place : places_for_executable(path_text(given), configuration)) {
    constexpr std::string_view kSuffix = platform::kConventions.program_suffix;
    fs::path file = directory / place;
    if (is_file(file) || (!kSuffix.empty() && is_file(file += kSuffix))) return path_text(file.lexically_normal());
  }
  if (given.has_parent_path()) return std::nullopt;
  const auto found = platform::programs_named(test.command.front(), value_of(environment, "PATH"), directory);
  return found.empty() ? std::nullopt : std::optional(found.front());
}

tl::expected<std::string, Verdict> preflight(const Test& test, const Start& start, const std::string& configuration,
                                             const Environment& environment) {
  if (test.disabled) return tl::unexpected(Verdict{.status = Status::kDisabled});
  if (start.lacks_resources) return not_run("Insufficient resources for test " + test.name);
  std::error_code error;
  if (!fs::is_directory(test.directory, error)) {
    const std::string brief = fmt::format("Failed to change working directory to {} ", test.directory);
    return not_run(fmt::format("{}: {}", brief, error ? error.message() : "Not a directory"), brief);
  }
  if (!test.invalid.empty()) return not_run(test.invalid);
  if (!start.failed_setups.empty()) return not_run("Fixture dependency failed");
  if (!start.unmet.empty()) return tl::unexpected(Verdict{Status::kSkipped, Cause::kUnsupported, start.unmet});
  if (test.command.front() == "NOT_AVAILABLE") {
    return not_run(configuration.empty() ? R"(Test not available without configuration.  (Missing "-C <config>"?))"
                                         : fmt::format(R"(Test not available in configuration "{}".)", configuration));
  }
  for (const std::string& file : test.required_files) {
    if (!fs::exists(fs::path(test.directory) / file, error))
      return not_run("Unable to find required file: " + file, "Required Files Missing");
  }
  auto executable = find_executable(test, configuration, environment);
  if (!executable) return not_run(std::string(kNoExecutable) + test.command.front(), "Unable to find executable");
  return std::move(*executable);
}

}  // namespace testberth::attempt
