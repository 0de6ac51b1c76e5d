#pragma once

#include <vulkan/vulkan_core.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

namespace stand_in {

inline void check(VkResult result, const std::string& call) {
  if (result == VK_ERROR_OUT_OF_DEVICE_MEMORY) throw std::runtime_error(call + ": VK_ERROR_OUT_OF_DEVICE_MEMORY");
  if (result < VK_SUCCESS) throw std::runtime_error(call + ": error " + std::to_string(result));
}

inline VkInstance create_instance(std::uint32_t api_version, const std::vector<const char*>& layers) {
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = api_version};
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                  .pApplicationInfo = &application,
                                  .enabledLayerCount = static_cast<std::uint32_t>(layers.size()),
                                  .ppEnabledLayerNames = layers.data()};
  VkInstance instance = VK_NULL_HANDLE;
  check(vkCreateInstance(&info, nullptr, &instance), "vkCreateInstance");
  return instance;
}

inline std::vector<VkPhysicalDevice> gpus_of(VkInstance instance, std::uint32_t most = 16) {
  std::vector<VkPhysicalDevice> gpus(most);
  check(vkEnumeratePhysicalDevices(instance, &most, gpus.data()), "vkEnumeratePhysicalDevices");
  gpus.resize(most);
  return gpus;
}

// An instance, and a logical device on its first GPU, or the first after `skipped` others.
struct FirstDevice {
  VkInstance instance = VK_NULL_HANDLE;
  VkPhysicalDevice gpu = VK_NULL_HANDLE;
  VkDevice device = VK_NULL_HANDLE;

  explicit FirstDevice(std::uint32_t api_version, const std::vector<const char*>& layers = {},
                       std::uint32_t skipped = 0)
      : instance(create_instance(api_version, layers)) {
    const std::vector<VkPhysicalDevice> gpus = gpus_of(instance, skipped + 1);
    if (gpus.size() <= skipped) throw std::runtime_error("failed to find a suitable GPU");
    gpu = gpus.back();
    const float priority = 1;
    const VkDeviceQueueCreateInfo queue{
        .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &priority};
    const VkDeviceCreateInfo device_info{
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue};
    check(vkCreateDevice(gpu, &device_info, nullptr, &device), "vkCreateDevice");
  }

  VkResult allocate(VkDeviceSize size, std::uint32_t type, VkDeviceMemory* memory) const {
    const VkMemoryAllocateInfo info{
        .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = size, .memoryTypeIndex = type};
    return vkAllocateMemory(device, &info, nullptr, memory);
  }

  void close() const {
    vkDestroyDevice(device, nullptr);
    vkDestroyInstance(instance, nullptr);
  }
};

}  // namespace stand_in
