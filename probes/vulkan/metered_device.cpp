#include "probes/vulkan/metered_device.h"

#include <algorithm>
#include <bit>

#include "probes/runtime.h"

namespace testberth::probe {
namespace {

// Imported memory is already counted where it was allocated.
bool imports_memory(const VkMemoryAllocateInfo& info) {
  for (const auto* next = static_cast<const VkBaseInStructure*>(info.pNext); next != nullptr; next = next->pNext) {
    // The two begin alike, and only the first is declared on every system.
    if ((next->sType == VK_STRUCTURE_TYPE_IMPORT_MEMORY_FD_INFO_KHR ||
         next->sType == VK_STRUCTURE_TYPE_IMPORT_MEMORY_WIN32_HANDLE_INFO_KHR) &&
        reinterpret_cast<const VkImportMemoryFdInfoKHR*>(next)->handleType != 0) {
      return true;
    }
    if (next->sType == VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT &&
        reinterpret_cast<const VkImportMemoryHostPointerInfoEXT*>(next)->handleType != 0) {
      return true;
    }
  }
  return false;
}

}  // namespace

void MeteredDevice::load_calls(PFN_vkGetDeviceProcAddr find, VkDevice device) {
  device_ = device;
  find_ = find;
  allocate_ = find_call<PFN_vkAllocateMemory>(find, device, "vkAllocateMemory");
  free_ = find_call<PFN_vkFreeMemory>(find, device, "vkFreeMemory");
  destroy_ = find_call<PFN_vkDestroyDevice>(find, device, "vkDestroyDevice");
}

// Another thread may allocate or free meanwhile, so this errs on the low side.
std::int64_t MeteredDevice::unexplained_use() const {
  const std::int64_t before = meter_->explained();
  const std::int64_t used = physical_.budget().used_by_us;
  return used - std::max(before, meter_->explained());
}

void MeteredDevice::note_creation(VkResult result, std::int64_t used_before) {
  if (result != VK_SUCCESS)
    return meter_->failed(meter_->allowance(Api::kVulkan), result == VK_ERROR_OUT_OF_DEVICE_MEMORY);
  share_ = {meter_->allowance(Api::kVulkan), false};
  if (physical_.facts().has_budget) share_ = {std::max<std::int64_t>(unexplained_use() - used_before, 0), true};
  meter_->opened(Api::kVulkan, share_);
}

// The driver's share grows with pipelines and command buffers. Asking costs a system call, so it is asked only where
// one is made anyway.
void MeteredDevice::measure_driver_again() {
  if (!physical_.facts().has_budget || is_inherited_) return;
  const std::int64_t growth = unexplained_use();
  if (growth <= 0) return;
  meter_->change_share({0, true}, {growth, true});
  const Guard guard;
  share_.bytes += growth;
}

VkResult MeteredDevice::allocate(const VkMemoryAllocateInfo* info, const VkAllocationCallbacks* host,
                                 VkDeviceMemory* memory) {
  if (meter_ == nullptr || !physical_.is_device_local(info->memoryTypeIndex) || imports_memory(*info)) {
    return allocate_(device_, info, host, memory);
  }
  const std::int64_t size = bounded_size(info->allocationSize);
  if (!meter_->fits(size)) measure_driver_again();
  if (!meter_->claim_within_enforced(size)) {
    meter_->refused(size);
    return VK_ERROR_OUT_OF_DEVICE_MEMORY;
  }
  const VkResult result = allocate_(device_, info, host, memory);
  if (result != VK_SUCCESS) {
    meter_->failed(size, result == VK_ERROR_OUT_OF_DEVICE_MEMORY);
    return result;
  }
  const Ticket ticket = meter_->list(size);
  meter_->allocated(size);
  const Guard guard;
  sizes_.insert(std::bit_cast<std::uint64_t>(*memory), size);  // if it cannot, the memory stays counted
  if (ticket != 0) tickets_.insert(std::bit_cast<std::uint64_t>(*memory), ticket);
  return result;
}

void MeteredDevice::free(VkDeviceMemory memory, const VkAllocationCallbacks* host) {
  std::int64_t size = 0;
  if (memory != VK_NULL_HANDLE) {
    const Guard guard;
    size = sizes_.take(std::bit_cast<std::uint64_t>(memory));
    if (size >= kLargeAllocation) meter_->unlist(tickets_.take(std::bit_cast<std::uint64_t>(memory)));
  }
  if (size > 0) meter_->freeing(size);
  free_(device_, memory, host);
  if (size > 0) meter_->freed(size);
}

void MeteredDevice::destroy(const VkAllocationCallbacks* host) {
  if (meter_ == nullptr) return destroy_(device_, host);
  measure_driver_again();
  {
    const Guard guard;
    tickets_.for_each([this](std::uint64_t /*memory*/, Ticket ticket) { meter_->unlist(ticket); });
    tickets_.clear();
  }
  meter_->freeing(sizes_.total());
  destroy_(device_, host);
  meter_->freed(sizes_.total());
  if (!is_inherited_) meter_->closed(share_);
}

void MeteredDevice::disown() {
  sizes_.clear();
  tickets_.clear();
  is_inherited_ = true;
}

}  // namespace testberth::probe
