#pragma once

#include <optional>
#include <string>

#include "core/units.h"

namespace testberth::suite {

// What a build folder says about itself, apart from its tests.
struct BuildTree {
  std::string directory;      // absolute
  std::string configuration;  // as given with -C
  std::string custom_file;    // CTestCustom.cmake, if there is one
  std::optional<Seconds> default_timeout;

  // From CMakeCache.txt, here or in a folder above. A hand-written tree has none.
  std::string cmake_version;
  std::string ctest = "ctest";
  std::string source_directory;

  // What the history is filed under. They outlive the build folder.
  std::string project;
  std::string build_type;
};

Result<BuildTree> open_build_tree(const std::string& directory, const std::string& configuration);

}  // namespace testberth::suite
