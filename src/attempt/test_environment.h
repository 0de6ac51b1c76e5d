#pragma once

#include <string>

#include "core/environment.h"
#include "core/test.h"

namespace testberth::attempt {

struct ProbeFiles {
  std::string library;
  std::string data_folder;  // holds vulkan/implicit_layer.d
};

// The CTEST_RESOURCE_GROUP_* variables.
void describe_resources(Environment& environment, const std::vector<ResourceGroup>& groups);

// Makes the Vulkan and OpenCL loaders find the probe, and keeps all that the variables say already. Comes after the
// test's own.
void enable_probe(Environment& environment, const ProbeFiles& probe, const std::string& ticket);

}  // namespace testberth::attempt
