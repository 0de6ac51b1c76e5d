// What Vulkan tells about a device's memory. The layer and the driver helper both ask through this.
#pragma once

#include <vulkan/vulkan_core.h>

#include <cstdint>

#include "probes/protocol.h"

namespace testberth::probe {

// The calls that an instance allows. The layer never enables more than the program did: that would hide the
// program's own mistakes from the validation layer.
struct InstanceCalls {
  VkInstance instance = VK_NULL_HANDLE;
  PFN_vkEnumeratePhysicalDevices devices = nullptr;
  PFN_vkGetPhysicalDeviceProperties properties = nullptr;
  PFN_vkGetPhysicalDeviceMemoryProperties memory_properties = nullptr;
  PFN_vkEnumerateDeviceExtensionProperties extensions = nullptr;
  PFN_vkGetPhysicalDeviceProperties2 properties2 = nullptr;                   // with Vulkan 1.1
  PFN_vkGetPhysicalDeviceMemoryProperties2 memory_properties2 = nullptr;      // with Vulkan 1.1
  PFN_vkGetPhysicalDeviceMemoryProperties2 memory_properties2_khr = nullptr;  // with its extension

  static InstanceCalls load(PFN_vkGetInstanceProcAddr find, VkInstance instance, const VkInstanceCreateInfo& info);
};

class PhysicalDevice {
 public:
  struct Budget {
    std::int64_t used_by_us = 0;  // this process
    std::int64_t used_by_all = 0;
  };

  PhysicalDevice() = default;
  PhysicalDevice(const InstanceCalls& calls, VkPhysicalDevice handle);

  [[nodiscard]] const DeviceFacts& facts() const { return facts_; }

  // Whether allocations of this type take the device's own memory.
  [[nodiscard]] bool is_device_local(std::uint32_t memory_type) const {
    return memory_type < VK_MAX_MEMORY_TYPES && ((local_types_ >> memory_type) & 1U) != 0;
  }

  // Only if facts().has_budget.
  [[nodiscard]] Budget budget() const;

 private:
  void read_memory(const InstanceCalls& calls);
  void count_twins(const InstanceCalls& calls);

  VkPhysicalDevice handle_ = VK_NULL_HANDLE;
  PFN_vkGetPhysicalDeviceMemoryProperties2 memory_properties2_ = nullptr;
  DeviceFacts facts_;
  std::uint32_t local_types_ = 0;
  std::uint32_t main_heap_ = 0;
};

// The entry point `name`, with its proper type.
template <class Function>
Function find_call(auto find, auto handle, const char* name) {
  return reinterpret_cast<Function>(find(handle, name));
}

}  // namespace testberth::probe
