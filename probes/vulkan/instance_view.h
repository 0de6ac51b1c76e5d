#pragma once

#include <array>
#include <cstdint>

#include "probes/view.h"
#include "probes/vulkan/physical_device.h"

namespace testberth::probe {

// The physical devices of one instance, as the test is to see them.
class InstanceView {
 public:
  explicit InstanceView(const InstanceCalls& calls);

  VkResult list_devices(std::uint32_t* count, VkPhysicalDevice* devices) const;
  VkResult list_groups(PFN_vkEnumeratePhysicalDeviceGroups next, std::uint32_t* count,
                       VkPhysicalDeviceGroupProperties* groups) const;

 private:
  const InstanceCalls& calls_;
  std::array<VkPhysicalDevice, kMostDevices> all_{};
  std::uint32_t count_ = kMostDevices;
  VkResult listed_;
  View<VkPhysicalDevice> view_;
};

// Where a limit is enforced, makes the device look that small. `chain` may hold its budget.
void shrink_memory(const InstanceCalls& calls, VkPhysicalDevice device, VkPhysicalDeviceMemoryProperties& memory,
                   void* chain);

}  // namespace testberth::probe
