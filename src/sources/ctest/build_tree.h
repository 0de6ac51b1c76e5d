#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/environment.h"
#include "base/units.h"

namespace testberth::ctest {

// What a build folder says about itself, apart from its tests.
struct BuildTree {
  std::string directory;      // absolute
  std::string configuration;  // as given with -C
  std::string custom_file;    // CTestCustom.cmake, if there is one
  std::string settings_file;  // testberth.toml, likewise

  // From DartConfiguration.tcl.
  std::optional<Seconds> default_timeout;
  int test_load = 0;
  std::string cost_file;
  std::string site;
  std::string build_name;
  std::vector<std::string> subprojects;

  // From CMakeCache.txt, here or in a folder above. A hand-written tree has none.
  std::string cmake_version;
  std::string ctest;
  std::string source_directory;

  // What the history is filed under. They outlive the build folder.
  std::string project;
  std::string build_type;
};

// `preferred` if it exists, else the first on the PATH. Neither may be this program under ctest's name.
std::string real_ctest(const std::string& preferred, const Environment& environment);

// `overwritten` are "Key=value", in place of those in DartConfiguration.tcl.
Result<BuildTree> open_build_tree(const std::string& directory, const std::string& configuration,
                                  const std::vector<std::string>& overwritten = {}, bool needs_tests = true);

// The top of the build tree that an absolute `directory` is in, or else that folder. It need have no tests.
BuildTree build_tree_around(const std::string& directory);

}  // namespace testberth::ctest
