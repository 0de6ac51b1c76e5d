#include "probes/vulkan/instance_view.h"

#include <algorithm>

#include "probes/meter.h"

namespace testberth::probe {
namespace {

// Vulkan's way to return a list: its length if there is no room given, else as much as fits.
VkResult hand_out(std::uint32_t available, std::uint32_t* count, bool has_room, auto copy_one) {
  *count = has_room ? std::min(*count, available) : available;
  for (std::uint32_t i = 0; has_room && i < *count; ++i) copy_one(i);
  return *count < available ? VK_INCOMPLETE : VK_SUCCESS;
}

}  // namespace

InstanceView::InstanceView(const InstanceCalls& calls)
    : calls_(calls), listed_(calls.devices(calls.instance, &count_, all_.data())) {
  for (std::uint32_t i = 0; listed_ >= VK_SUCCESS && i < count_; ++i) {
    view_.add(all_[i], placement_of(PhysicalDevice(calls, all_[i]).facts()));
  }
}

VkResult InstanceView::list_devices(std::uint32_t* count, VkPhysicalDevice* devices) const {
  if (listed_ < VK_SUCCESS) return listed_;
  auto shown = all_;
  return hand_out(view_.arrange(shown.data(), count_), count, devices != nullptr,
                  [&](std::uint32_t i) { devices[i] = shown[i]; });
}

VkResult InstanceView::list_groups(PFN_vkEnumeratePhysicalDeviceGroups next, std::uint32_t* count,
                                   VkPhysicalDeviceGroupProperties* groups) const {
  using Group = VkPhysicalDeviceGroupProperties;
  std::array<Group, kMostDevices> all{};
  all.fill({.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_GROUP_PROPERTIES});
  std::uint32_t total = kMostDevices;
  if (const VkResult result = next(calls_.instance, &total, all.data()); result < VK_SUCCESS) return result;

  for (std::uint32_t i = 0; i < total; ++i) {
    all[i].physicalDeviceCount = view_.arrange(all[i].physicalDevices, all[i].physicalDeviceCount);
    if (all[i].physicalDeviceCount == 1) all[i].subsetAllocation = VK_FALSE;
  }
  Group* end =
      std::remove_if(all.data(), all.data() + total, [](const Group& one) { return one.physicalDeviceCount == 0; });
  View<VkPhysicalDevice>::sort_by_rank(all.data(), end,
                                       [this](const Group& one) { return view_.rank_of(one.physicalDevices[0]); });
  return hand_out(static_cast<std::uint32_t>(end - all.data()), count, groups != nullptr, [&](std::uint32_t i) {
    all[i].pNext = groups[i].pNext;
    groups[i] = all[i];
  });
}

void shrink_memory(const InstanceCalls& calls, VkPhysicalDevice device, VkPhysicalDeviceMemoryProperties& memory,
                   void* chain) {
  const auto limit = static_cast<VkDeviceSize>(placement_of(PhysicalDevice(calls, device).facts()).enforced);
  auto* next = static_cast<VkBaseOutStructure*>(chain);
  while (next != nullptr && next->sType != VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT)
    next = next->pNext;
  auto* budget = reinterpret_cast<VkPhysicalDeviceMemoryBudgetPropertiesEXT*>(next);
  for (std::uint32_t i = 0; limit > 0 && i < memory.memoryHeapCount; ++i) {
    if ((memory.memoryHeaps[i].flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) == 0) continue;
    memory.memoryHeaps[i].size = std::min(memory.memoryHeaps[i].size, limit);
    if (budget != nullptr) budget->heapBudget[i] = std::min(budget->heapBudget[i], limit);
  }
}

}  // namespace testberth::probe
