#include "suite/build_tree.h"

#include <filesystem>

#include "core/text.h"
#include "os/files.h"
#include "suite/cmake_values.h"
#include "suite/declarations.h"

namespace testberth::suite {
namespace {

namespace fs = std::filesystem;

fs::path first_existing(const fs::path& directory, std::initializer_list<const char*> names) {
  std::error_code ignored;
  for (const char* name : names) {
    if (fs::exists(directory / name, ignored)) return directory / name;
  }
  return {};
}

std::string nearest_cache(fs::path directory) {
  for (; directory.has_relative_path(); directory = directory.parent_path()) {
    if (auto cache = os::read_file(directory / "CMakeCache.txt")) return std::move(*cache);
  }
  return {};
}

void read_cache(BuildTree& tree) {
  const std::string cache = nearest_cache(tree.directory);
  const auto entry = [&](const std::string& name) {
    const std::string_view typed = value_after(cache, name + ":").value_or("=");
    return std::string(typed.substr(typed.find('=') + 1));
  };
  if (const std::string major = entry("CMAKE_CACHE_MAJOR_VERSION"); !major.empty()) {
    tree.cmake_version = major + "." + entry("CMAKE_CACHE_MINOR_VERSION");
  }
  std::error_code ignored;
  if (const std::string ctest = entry("CMAKE_CTEST_COMMAND"); fs::exists(ctest, ignored)) tree.ctest = ctest;
  tree.source_directory = entry("CMAKE_HOME_DIRECTORY");
  tree.build_type = to_lower(tree.configuration.empty() ? entry("CMAKE_BUILD_TYPE") : tree.configuration);

  // By name, since CI checks a project out in another place each time. "Project" is CMake's name for one without.
  tree.project = entry("CMAKE_PROJECT_NAME");
  if (tree.project.empty() || tree.project == "Project") tree.project = tree.source_directory;
  if (tree.project.empty()) tree.project = fs::weakly_canonical(tree.directory, ignored);
}

Result<> read_dart_configuration(BuildTree& tree) {
  const fs::path file = first_existing(tree.directory, {"CTestConfiguration.ini", "DartConfiguration.tcl"});
  if (file.empty()) return {};
  TRY_LET(raw, os::read_file(file));
  const std::string text = without_bom_and_crlf(raw);
  const auto number = [&](std::string_view key) {
    return leading_number(std::string(value_after(text, key).value_or("")));
  };
  if (number("TimeOut:") > 0) tree.default_timeout = number("TimeOut:");
  if (number("TestLoad:") > 0) return fail("{}: TestLoad is not supported yet", file.string());
  std::error_code ignored;
  const std::string_view moved_to = value_after(text, "BuildDirectory:").value_or("");
  if (!moved_to.empty() && !fs::equivalent(moved_to, tree.directory, ignored)) {
    return fail("{}: a BuildDirectory other than this folder is not supported yet; it is {}", file.string(), moved_to);
  }
  return {};
}

}  // namespace

Result<BuildTree> open_build_tree(const std::string& directory, const std::string& configuration) {
  std::error_code error;
  const fs::path path = resolve_subdirectory(fs::current_path(error), directory);
  if (!fs::is_directory(path, error)) return fail("{} is not a folder", directory);
  BuildTree tree{.directory = path, .configuration = configuration};
  if (test_file_in(tree.directory).empty()) {
    return fail("{} has no CTestTestfile.cmake; run testberth in a build folder, or name one with --test-dir",
                tree.directory);
  }
  tree.custom_file = first_existing(path, {"CTestCustom.cmake", "CTestCustom.ctest"});
  read_cache(tree);
  TRY(read_dart_configuration(tree));
  for (const std::string& folder : {tree.directory, tree.source_directory}) {
    const fs::path settings = folder.empty() ? "" : first_existing(folder, {"testberth.toml"});
    if (!settings.empty()) return fail("{}: settings files are not supported yet", settings.string());
  }
  return tree;
}

}  // namespace testberth::suite
