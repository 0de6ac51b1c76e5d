#pragma once

#include <string>

#include "model/test.h"
#include "platform/environment.h"

namespace testberth::attempt {

// "<run>:<attempt>", and then ";<id>" for each GPU that the attempt was given.
constexpr const char* kLeaseVariable = "TESTBERTH_LEASE";

struct ProbeFiles {
  std::string library;
  std::string data_folder;  // holds vulkan/implicit_layer.d
};

// The CTEST_RESOURCE_GROUP_* variables.
void describe_resources(Environment& environment, const std::vector<ResourceGroup>& groups);

// Makes the Vulkan and OpenCL loaders find the probe, and keeps all that the variables say already. Comes after the
// test's own.
void enable_probe(Environment& environment, const ProbeFiles& probe, const std::string& token);

// Khronos' validation layer, with its checks of synchronisation.
void enable_validation(Environment& environment, const ProbeFiles& probe);
bool has_validation_layer(const Environment& environment);

}  // namespace testberth::attempt
