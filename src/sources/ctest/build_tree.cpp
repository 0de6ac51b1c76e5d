#include "sources/ctest/build_tree.h"

#include <algorithm>
#include <filesystem>

#include "base/paths.h"
#include "base/text.h"
#include "platform/command.h"
#include "platform/files.h"
#include "platform/this_process.h"
#include "sources/ctest/declarations.h"
#include "suite/cmake_values.h"
#include "suite/input_file.h"

namespace testberth::ctest {
namespace {

namespace fs = std::filesystem;

std::string first_existing(const fs::path& directory, std::initializer_list<const char*> names) {
  std::error_code ignored;
  for (const char* name : names) {
    if (fs::exists(directory / name, ignored)) return path_text(directory / name);
  }
  return {};
}

// Or empty.
fs::path nearest_top(fs::path directory) {
  while (directory.has_relative_path() && first_existing(directory, {"CMakeCache.txt"}).empty())
    directory = directory.parent_path();
  return directory.has_relative_path() ? directory : "";
}

// One that is far above may be another user's, and counts as none if we may not read it.
Result<std::string> cache_above(const fs::path& directory) {
  const fs::path top = nearest_top(directory);
  const fs::path file = top / "CMakeCache.txt";
  return top.empty() || platform::check_access(file, platform::Access::kRead) ? std::string()
                                                                              : platform::read_bounded(file);
}

void read_cache(BuildTree& tree, const std::string& cache) {
  const auto entry = [&](const std::string& name) {
    const std::string_view typed = value_after(cache, name + ":").value_or("=");
    return std::string(typed.substr(typed.find('=') + 1));
  };
  if (const std::string major = entry("CMAKE_CACHE_MAJOR_VERSION"); !major.empty()) {
    tree.cmake_version = major + "." + entry("CMAKE_CACHE_MINOR_VERSION");
  }
  std::error_code ignored;
  tree.ctest = entry("CMAKE_CTEST_COMMAND");
  tree.source_directory = entry("CMAKE_HOME_DIRECTORY");
  tree.build_type = to_lower(tree.configuration.empty() ? entry("CMAKE_BUILD_TYPE") : tree.configuration);

  // By name, since CI checks a project out in another place each time. "Project" is CMake's name for one without.
  tree.project = entry("CMAKE_PROJECT_NAME");
  if (tree.project.empty() || tree.project == "Project") tree.project = tree.source_directory;
  if (tree.project.empty()) tree.project = path_text(fs::weakly_canonical(tree.directory, ignored));
}

Result<> read_dart_configuration(BuildTree& tree, const std::vector<std::string>& overwritten) {
  const fs::path file = first_existing(tree.directory, {"CTestConfiguration.ini", "DartConfiguration.tcl"});
  TRY_LET(text, file.empty() ? std::string() : suite::read_input_file(file, platform::kLargestHandWritten));
  const auto value = [&](const std::string& key) {
    return std::string(value_after(join({overwritten.rbegin(), overwritten.rend()}, "\n"), key + "=")
                           .value_or(value_after(text, key + ":").value_or("")));
  };
  if (suite::leading_number(value("TimeOut")) > 0) tree.default_timeout = suite::leading_number(value("TimeOut"));
  tree.test_load = static_cast<int>(std::clamp(suite::leading_number(value("TestLoad")), 0.0, 1e6));
  tree.cost_file = value("CostDataFile");
  if (value("CTestTestCoverageTool") == "LLVM-COV") {
    const std::string merger = value("CTestTestCoverageMergeExecutable");
    tree.profile_merger = merger.empty() ? "llvm-profdata" : merger;
  }
  tree.site = value("Site");
  tree.build_name = value("BuildName");
  tree.subprojects = suite::split_list(value("LabelsForSubprojects"));
  std::error_code ignored;
  const std::string moved_to = value("BuildDirectory");
  if (!moved_to.empty() && !fs::equivalent(moved_to, tree.directory, ignored))
    tree.directory = resolve_subdirectory(tree.directory, moved_to);
  return {};
}

}  // namespace

std::string real_ctest(const std::string& preferred, const Environment& environment) {
  const fs::path own = platform::own_program().value_or("");
  const auto is_real = [&](const fs::path& path) {
    std::error_code ignored;
    return fs::is_regular_file(path, ignored) && !fs::equivalent(path, own, ignored);
  };
  if (is_real(preferred)) return preferred;
  constexpr std::string_view kSeparator = platform::kConventions.path_list_separator;
  const std::string folders =
      appended(value_of(environment, "PATH"), kSeparator, std::string(platform::kConventions.usual_ctest_folders));
  const std::vector<std::string> found = platform::programs_named("ctest", folders);
  const auto real = std::ranges::find_if(found, is_real);
  return real == found.end() ? fmt::format("{}/ctest", split(folders, kSeparator.front()).back()) : *real;
}

Result<BuildTree> open_build_tree(const std::string& directory, const std::string& configuration,
                                  const std::vector<std::string>& overwritten, bool needs_tests) {
  std::error_code error;
  BuildTree tree{{.directory = resolve_subdirectory(path_text(fs::current_path(error)), directory),
                  .configuration = configuration}};
  if (!fs::is_directory(tree.directory, error)) return fail("{} is not a folder", directory);
  TRY(read_dart_configuration(tree, overwritten));
  const bool has_tests = !test_file_in(tree.directory).empty();
  if (needs_tests && !has_tests) {
    return fail(
        "{} has no CTestTestfile.cmake; run testberth in a build folder, or name one with --test-dir. For a Python "
        "suite, there is `testberth pytest`",
        tree.directory);
  }
  tree.custom_file = first_existing(tree.directory, {"CTestCustom.cmake", "CTestCustom.ctest"});
  TRY_LET(cache, cache_above(tree.directory));
  read_cache(tree, cache);
  tree.is_project = has_tests || !tree.source_directory.empty();
  tree.records_folder = records_in(tree.directory);
  tree.settings_file = first_existing(tree.directory, {"testberth.toml"});
  if (tree.settings_file.empty() && !tree.source_directory.empty())
    tree.settings_file = first_existing(tree.source_directory, {"testberth.toml"});
  return tree;
}

BuildTree build_tree_around(const std::string& directory) {
  const fs::path top = nearest_top(directory);
  BuildTree tree{{.directory = top.empty() ? directory : path_text(top)}};
  tree.records_folder = records_in(tree.directory);
  read_cache(tree, cache_above(tree.directory).value_or(""));  // a compile does not fail for it
  return tree;
}

}  // namespace testberth::ctest
