// The names of a Vulkan device's features, as the specification spells them.
#pragma once

#include <vulkan/vulkan.h>

#include <cstdint>
#include <string>

namespace testberth::devices {

// Those that it has, with spaces between. `query` is null with a Vulkan 1.0 loader.
std::string feature_names(VkPhysicalDevice device, std::uint32_t api_version, PFN_vkGetPhysicalDeviceFeatures2 query);

}  // namespace testberth::devices
