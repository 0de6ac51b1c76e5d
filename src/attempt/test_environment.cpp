#include "attempt/test_environment.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "base/text.h"
#include "devices/back_ends/this_system.h"
#include "probes/protocol.h"

namespace testberth::attempt {

constexpr std::string_view kSeparator = platform::kConventions.path_list_separator;

void describe_resources(Environment& environment, const std::vector<ResourceGroup>& groups) {
  environment["CTEST_RESOURCE_GROUP_COUNT"] = std::to_string(groups.size());
  for (size_t i = 0; i < groups.size(); ++i) {
    std::map<std::string, std::string> by_type;
    for (const ResourceSlots& given : groups[i]) {
      by_type[given.type] = appended(by_type[given.type], ";", fmt::format("id:{},slots:{}", given.id, given.slots));
    }
    std::string types;
    for (const auto& [type, allocations] : by_type) {
      types = appended(types, ",", type);
      environment[fmt::format("CTEST_RESOURCE_GROUP_{}_{}", i, to_upper(type))] = allocations;
    }
    environment[fmt::format("CTEST_RESOURCE_GROUP_{}", i)] = types;
  }
}

void enable_probe(Environment& environment, const ProbeFiles& probe, const std::string& token) {
  environment[probe::kTokenVariable] = token;

  // The last is nearest to the program. In a nested run it is there already.
  const std::string layers = value_of(environment, "OPENCL_LAYERS");
  if (platform::kFeatures.opencl_probe && !layers.ends_with(probe.library))
    environment["OPENCL_LAYERS"] = appended(layers, kSeparator, probe.library);

  // An implicit layer, because the variables for explicit ones are the user's, and VK_LAYER_PATH overrides ours. It
  // goes first, which puts it nearest to the program.
  devices::lead_loader_to_probe(environment, probe.data_folder);
  if (environment.contains("VK_IMPLICIT_LAYER_PATH")) {
    environment["VK_IMPLICIT_LAYER_PATH"] =
        appended(probe.data_folder + "/vulkan/implicit_layer.d", kSeparator, environment["VK_IMPLICIT_LAYER_PATH"]);
  }
  // An implicit layer is on by itself, so the user's variable is touched only where it has to be.
  if (!value_of(environment, "VK_LOADER_LAYERS_DISABLE").empty()) {
    environment["VK_LOADER_LAYERS_ENABLE"] =
        appended(value_of(environment, "VK_LOADER_LAYERS_ENABLE"), ",", probe::kVulkanLayerName);
  }
}

void enable_validation(Environment& environment, const ProbeFiles& probe) {
  environment["VK_INSTANCE_LAYERS"] =
      appended(value_of(environment, "VK_INSTANCE_LAYERS"), kSeparator, "VK_LAYER_KHRONOS_validation");
  environment.try_emplace("VK_LAYER_SETTINGS_PATH", probe.data_folder + "/vulkan/vk_layer_settings.txt");
  environment.try_emplace("VK_LAYER_ENABLES", "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT");
  environment.try_emplace("VK_KHRONOS_VALIDATION_VALIDATE_SYNC", "true");  // its name in later versions
}

// The loader passes over a layer that it cannot find, and every test would then look clean.
bool has_validation_layer(const Environment& environment) {
  const std::string manifest = "VkLayer_khronos_validation.json";
  const auto is_in = [&](const std::string& folders) {
    std::error_code ignored;
    return std::ranges::any_of(split(folders, kSeparator.front()), [&](std::string_view folder) {
      return std::filesystem::exists(fmt::format("{}/{}", folder, manifest), ignored);
    });
  };
  if (const std::string only = value_of(environment, "VK_LAYER_PATH"); !only.empty()) return is_in(only);
  return is_in(value_of(environment, "VK_ADD_LAYER_PATH")) || devices::is_layer_installed(environment, manifest);
}

}  // namespace testberth::attempt
