#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "platform/environment.h"
#include "suite/workspace.h"

namespace testberth::ctest {

// What a build folder says about itself, apart from its tests.
struct BuildTree : suite::Workspace {
  std::string custom_file;     // CTestCustom.cmake, if there is one
  std::string cost_file;       // as DartConfiguration.tcl names it
  std::string ctest;           // as CMakeCache.txt names it, here or in a folder above
  std::string profile_merger;  // llvm-profdata, if the coverage tool is LLVM-COV
};

inline std::filesystem::path temporary_in(const std::string& build_folder) {
  return std::filesystem::path(build_folder) / "Testing/Temporary";
}

inline std::filesystem::path records_in(const std::string& build_folder) {
  return temporary_in(build_folder) / "testberth";
}

// `preferred` if it exists, else the first on the PATH. Neither may be this program under ctest's name.
std::string real_ctest(const std::string& preferred, const Environment& environment);

// `overwritten` are "Key=value", in place of those in DartConfiguration.tcl.
Result<BuildTree> open_build_tree(const std::string& directory, const std::string& configuration,
                                  const std::vector<std::string>& overwritten = {}, bool needs_tests = true);

// The top of the build tree that an absolute `directory` is in, or else that folder. It need have no tests.
BuildTree build_tree_around(const std::string& directory);

}  // namespace testberth::ctest
