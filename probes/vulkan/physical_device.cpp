#include "probes/vulkan/physical_device.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "probes/view.h"

namespace testberth::probe {
namespace {

bool enables(const VkInstanceCreateInfo& info, const char* extension) {
  return std::any_of(info.ppEnabledExtensionNames, info.ppEnabledExtensionNames + info.enabledExtensionCount,
                     [&](const char* name) { return std::strcmp(name, extension) == 0; });
}

bool offers_budget(const InstanceCalls& calls, VkPhysicalDevice device) {
  std::uint32_t count = 0;
  if (calls.extensions(device, nullptr, &count, nullptr) != VK_SUCCESS || count == 0) return false;
  auto* extensions = static_cast<VkExtensionProperties*>(std::calloc(count, sizeof(VkExtensionProperties)));
  const bool offered = extensions != nullptr && calls.extensions(device, nullptr, &count, extensions) >= VK_SUCCESS &&
                       std::any_of(extensions, extensions + count, [](const VkExtensionProperties& extension) {
                         return std::strcmp(extension.extensionName, VK_EXT_MEMORY_BUDGET_EXTENSION_NAME) == 0;
                       });
  std::free(extensions);
  return offered;
}

bool is_local(const VkMemoryHeap& heap) {
  return (heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) != 0;
}

}  // namespace

InstanceCalls InstanceCalls::load(PFN_vkGetInstanceProcAddr find, VkInstance instance,
                                  const VkInstanceCreateInfo& info) {
  InstanceCalls calls{.instance = instance};
  const auto load = [&]<class Function>(Function& call, const char* name) {
    call = find_call<Function>(find, instance, name);
  };
  load(calls.devices, "vkEnumeratePhysicalDevices");
  load(calls.properties, "vkGetPhysicalDeviceProperties");
  load(calls.memory_properties, "vkGetPhysicalDeviceMemoryProperties");
  load(calls.extensions, "vkEnumerateDeviceExtensionProperties");
  if (info.pApplicationInfo != nullptr && info.pApplicationInfo->apiVersion >= VK_API_VERSION_1_1) {
    load(calls.properties2, "vkGetPhysicalDeviceProperties2");
    load(calls.memory_properties2, "vkGetPhysicalDeviceMemoryProperties2");
  }
  if (enables(info, VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME)) {
    load(calls.memory_properties2_khr, "vkGetPhysicalDeviceMemoryProperties2KHR");
  }
  return calls;
}

PhysicalDevice::PhysicalDevice(const InstanceCalls& calls, VkPhysicalDevice handle) : handle_(handle) {
  VkPhysicalDeviceProperties properties{};
  calls.properties(handle, &properties);
  std::memcpy(facts_.name.data(), properties.deviceName, strnlen(properties.deviceName, facts_.name.size() - 1));
  facts_.is_software = properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
  facts_.shares_host_memory = facts_.is_software || properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU;
  const bool has_1_1 = calls.properties2 != nullptr && properties.apiVersion >= VK_API_VERSION_1_1;
  if (has_1_1) {
    VkPhysicalDeviceIDProperties id{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES};
    VkPhysicalDeviceProperties2 properties2{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &id};
    calls.properties2(handle, &properties2);
    std::memcpy(facts_.uuid.data(), id.deviceUUID, facts_.uuid.size());
  }
  count_twins(calls);
  read_memory(calls);

  // On a device that shares host memory, the budget describes the whole machine.
  memory_properties2_ = has_1_1 ? calls.memory_properties2 : calls.memory_properties2_khr;
  facts_.has_budget = memory_properties2_ != nullptr && !facts_.shares_host_memory && offers_budget(calls, handle);
}

void PhysicalDevice::count_twins(const InstanceCalls& calls) {
  std::array<VkPhysicalDevice, kMostDevices> all{};
  std::uint32_t count = kMostDevices;
  if (calls.devices(calls.instance, &count, all.data()) < VK_SUCCESS) return;
  for (std::uint32_t i = 0; i < count && all[i] != handle_; ++i) {
    VkPhysicalDeviceProperties earlier{};
    calls.properties(all[i], &earlier);
    facts_.twin += std::strcmp(earlier.deviceName, facts_.name.data()) == 0 ? 1 : 0;
  }
}

// The size is that of the largest local heap: a smaller one is often a window onto the same memory.
void PhysicalDevice::read_memory(const InstanceCalls& calls) {
  VkPhysicalDeviceMemoryProperties memory{};
  calls.memory_properties(handle_, &memory);
  for (std::uint32_t i = 0; i < memory.memoryHeapCount; ++i) {
    const auto size = static_cast<std::int64_t>(memory.memoryHeaps[i].size);
    if (!is_local(memory.memoryHeaps[i]) || size <= facts_.bytes) continue;
    facts_.bytes = size;
    main_heap_ = i;
  }
  for (std::uint32_t i = 0; i < memory.memoryTypeCount; ++i) {
    const VkMemoryType& type = memory.memoryTypes[i];
    const bool is_lazy = (type.propertyFlags & VK_MEMORY_PROPERTY_LAZILY_ALLOCATED_BIT) != 0;
    if (is_local(memory.memoryHeaps[type.heapIndex]) && !is_lazy) local_types_ |= 1U << i;
  }
}

PhysicalDevice::Budget PhysicalDevice::budget() const {
  VkPhysicalDeviceMemoryBudgetPropertiesEXT heaps{.sType =
                                                      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT};
  VkPhysicalDeviceMemoryProperties2 memory{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2,
                                           .pNext = &heaps};
  memory_properties2_(handle_, &memory);
  Budget budget;
  for (std::uint32_t i = 0; i < memory.memoryProperties.memoryHeapCount; ++i) {
    if (is_local(memory.memoryProperties.memoryHeaps[i]))
      budget.used_by_us += static_cast<std::int64_t>(heaps.heapUsage[i]);
  }
  const auto free = static_cast<std::int64_t>(heaps.heapBudget[main_heap_] - heaps.heapUsage[main_heap_]);
  budget.used_by_all = std::clamp<std::int64_t>(facts_.bytes - free, 0, facts_.bytes);
  return budget;
}

}  // namespace testberth::probe
