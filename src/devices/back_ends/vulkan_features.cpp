#include "devices/back_ends/vulkan_features.h"

#include <cstddef>
#include <cstring>

#include "base/text.h"
#include "model/gpu_names.h"

namespace testberth::devices {
namespace {

void add_names(std::string& present, std::string_view names, const VkBool32& first) {
  const auto* member = reinterpret_cast<const char*>(&first);
  for (const std::string_view name : split(names, ' ')) {
    VkBool32 is_present = VK_FALSE;
    std::memcpy(&is_present, member, sizeof is_present);
    member += sizeof is_present;
    if (is_present == VK_TRUE) present = appended(present, " ", std::string(name));
  }
}

}  // namespace

std::string feature_names(VkPhysicalDevice device, std::uint32_t api_version, PFN_vkGetPhysicalDeviceFeatures2 query) {
  VkPhysicalDeviceVulkan13Features of_13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
  VkPhysicalDeviceVulkan12Features of_12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                         api_version >= VK_API_VERSION_1_3 ? &of_13 : nullptr};
  VkPhysicalDeviceVulkan11Features of_11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, &of_12};
  VkPhysicalDeviceFeatures2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                api_version >= VK_API_VERSION_1_2 ? &of_11 : nullptr};
  if (query != nullptr) query(device, &all);
  std::string present;
  add_names(present, kFeatures10, all.features.robustBufferAccess);
  add_names(present, kFeatures11, of_11.storageBuffer16BitAccess);
  add_names(present, kFeatures12, of_12.samplerMirrorClampToEdge);
  add_names(present, kFeatures13, of_13.robustImageAccess);
  return present;
}

}  // namespace testberth::devices
