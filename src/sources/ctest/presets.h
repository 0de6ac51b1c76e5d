// Test presets in CMakePresets.json and CMakeUserPresets.json.
#pragma once

#include <string>
#include <vector>

#include "base/error.h"
#include "platform/environment.h"

namespace testberth::ctest {

struct PresetName {
  std::string name;
  std::string display_name;
};

// A preset comes down to flags, which those on the command line then override, and to an environment.
struct AppliedPreset {
  std::vector<std::string> arguments;
  std::vector<std::string> test_arguments;
  Environment environment;
};

// `file` is empty for the usual two files in the current folder.
Result<std::vector<PresetName>> list_presets(const std::string& file, const Environment& environment);
Result<AppliedPreset> apply_preset(const std::string& file, const std::string& name, const Environment& environment);

}  // namespace testberth::ctest
