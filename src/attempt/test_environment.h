#pragma once

#include <string>

#include "core/environment.h"
#include "core/test.h"

namespace testberth::attempt {

struct ProbeFiles {
  std::string library;
  std::string data_folder;  // holds vulkan/implicit_layer.d
};

// Adds the variables that ctest sets for every test.
Environment as_ctest_sets(Environment environment, const std::string& configuration);

// Applies ENVIRONMENT, then ENVIRONMENT_MODIFICATION.
Result<Environment> with_properties(Environment environment, const Test& test);

// Makes the Vulkan loader find the probe, and keeps all that the variables say already. Comes after the test's own.
void enable_probe(Environment& environment, const ProbeFiles& probe, const std::string& ticket);

}  // namespace testberth::attempt
