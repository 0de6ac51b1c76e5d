// The Vulkan layer's entry points, and its place in the loader's chain.
#include <vulkan/vk_layer.h>

#include <array>
#include <cstring>
#include <string_view>

#include "probes/runtime.h"
#include "probes/vulkan/instance_view.h"
#include "probes/vulkan/metered_device.h"
#include "probes/vulkan/work.h"

namespace testberth::probe {
namespace {

// The loader's dispatch table, which an instance shares with its physical devices.
using Key = const void*;

Key key_of(const void* handle) {
  return *static_cast<const Key*>(handle);
}

struct Instance {
  Key key = nullptr;
  VkInstance handle = VK_NULL_HANDLE;
  PFN_vkGetInstanceProcAddr find = nullptr;
  PFN_vkDestroyInstance destroy = nullptr;
  InstanceCalls calls;
};

struct Device {
  Key key = nullptr;
  MeteredDevice metered;
};

Registry<Instance> instances;
Registry<Device> devices;

template <class T>
T* lookup(const Registry<T>& registry, const void* handle) {
  const Guard guard;
  return registry.find([key = key_of(handle)](const T& entry) { return entry.key == key; });
}

template <class T>
T* add(Registry<T>& registry) {
  const Guard guard;
  return registry.add();
}

// Its key must be given up before the driver is called: another thread's new object may get the same one.
template <class T>
void set_key(T& entry, Key key) {
  const Guard guard;
  entry.key = key;
}

template <class T>
void remove(Registry<T>& registry, const T* entry) {
  const Guard guard;
  registry.remove(entry);
}

// The next layer's link, after moving the chain on for that layer.
template <class CreateInfo>
auto take_link(const void* chain, VkStructureType type) {
  auto* info = static_cast<CreateInfo*>(const_cast<void*>(chain));  // NOLINT(*-const-cast): the loader's protocol
  while (info->sType != type || info->function != VK_LAYER_LINK_INFO) {
    info = static_cast<CreateInfo*>(const_cast<void*>(info->pNext));  // NOLINT(*-const-cast)
  }
  const auto link = *info->u.pLayerInfo;
  info->u.pLayerInfo = link.pNext;
  return link;
}

[[maybe_unused]] const bool is_resident = stay_resident([] {
  Meter::start_over();
  devices.for_each([](Device& device) { device.metered.disown(); });
});

VkResult create_instance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks* host, VkInstance* handle) {
  const auto link = take_link<VkLayerInstanceCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
  const auto find = link.pfnNextGetInstanceProcAddr;
  greet_runner(Api::kVulkan);
  Instance* instance = add(instances);
  if (instance == nullptr) return VK_ERROR_OUT_OF_HOST_MEMORY;
  const VkResult result = find_call<PFN_vkCreateInstance>(find, VkInstance{}, "vkCreateInstance")(info, host, handle);
  if (result != VK_SUCCESS) {
    remove(instances, instance);
    return result;
  }
  instance->handle = *handle;
  instance->find = find;
  instance->destroy = find_call<PFN_vkDestroyInstance>(find, *handle, "vkDestroyInstance");
  instance->calls = InstanceCalls::load(find, *handle, *info);
  set_key(*instance, key_of(*handle));
  return result;
}

void destroy_instance(VkInstance handle, const VkAllocationCallbacks* host) {
  if (handle == VK_NULL_HANDLE) return;
  const Instance* instance = lookup(instances, handle);
  const PFN_vkDestroyInstance destroy = instance->destroy;
  remove(instances, instance);
  destroy(handle, host);
}

VkResult list_devices(VkInstance handle, std::uint32_t* count, VkPhysicalDevice* listed) {
  return InstanceView(lookup(instances, handle)->calls).list_devices(count, listed);
}

// These take the next layer's call by the name that the program used, since only that one may be enabled.
template <bool kIsKhr>
VkResult list_groups(VkInstance handle, std::uint32_t* count, VkPhysicalDeviceGroupProperties* groups) {
  const Instance& instance = *lookup(instances, handle);
  const char* name = kIsKhr ? "vkEnumeratePhysicalDeviceGroupsKHR" : "vkEnumeratePhysicalDeviceGroups";
  return InstanceView(instance.calls)
      .list_groups(find_call<PFN_vkEnumeratePhysicalDeviceGroups>(instance.find, handle, name), count, groups);
}

template <bool kIsKhr>
void describe_memory2(VkPhysicalDevice gpu, VkPhysicalDeviceMemoryProperties2* memory) {
  const Instance& instance = *lookup(instances, gpu);
  const char* name = kIsKhr ? "vkGetPhysicalDeviceMemoryProperties2KHR" : "vkGetPhysicalDeviceMemoryProperties2";
  find_call<PFN_vkGetPhysicalDeviceMemoryProperties2>(instance.find, instance.handle, name)(gpu, memory);
  shrink_memory(instance.calls, gpu, memory->memoryProperties, memory->pNext);
}

void describe_memory(VkPhysicalDevice gpu, VkPhysicalDeviceMemoryProperties* memory) {
  const Instance& instance = *lookup(instances, gpu);
  instance.calls.memory_properties(gpu, memory);
  shrink_memory(instance.calls, gpu, *memory, nullptr);
}

VkResult create_device(VkPhysicalDevice gpu, const VkDeviceCreateInfo* info, const VkAllocationCallbacks* host,
                       VkDevice* handle) {
  const auto link = take_link<VkLayerDeviceCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
  const Instance& instance = *lookup(instances, gpu);
  const auto create = find_call<PFN_vkCreateDevice>(link.pfnNextGetInstanceProcAddr, instance.handle, "vkCreateDevice");
  Device* device = add(devices);
  if (device == nullptr) return VK_ERROR_OUT_OF_HOST_MEMORY;
  const PhysicalDevice physical(instance.calls, gpu);
  Meter* meter = greet_runner(Api::kVulkan).is_there ? Meter::for_device(physical.facts()) : nullptr;
  const VkResult result = device->metered.create(physical, meter, [&] { return create(gpu, info, host, handle); });
  if (result != VK_SUCCESS) {
    remove(devices, device);
    return result;
  }
  device->metered.load_calls(link.pfnNextGetDeviceProcAddr, *handle);
  set_key(*device, key_of(*handle));
  return result;
}

void destroy_device(VkDevice handle, const VkAllocationCallbacks* host) {
  if (handle == VK_NULL_HANDLE) return;
  Device* device = lookup(devices, handle);
  set_key(*device, nullptr);
  device->metered.destroy(host);
  remove(devices, device);
}

VkResult allocate_memory(VkDevice handle, const VkMemoryAllocateInfo* info, const VkAllocationCallbacks* host,
                         VkDeviceMemory* memory) {
  return lookup(devices, handle)->metered.allocate(info, host, memory);
}

void free_memory(VkDevice handle, VkDeviceMemory memory, const VkAllocationCallbacks* host) {
  lookup(devices, handle)->metered.free(memory, host);
}

PFN_vkVoidFunction find_device_call(VkDevice handle, const char* name);

template <class Function>
PFN_vkVoidFunction untyped(Function function) {
  return reinterpret_cast<PFN_vkVoidFunction>(function);
}

PFN_vkVoidFunction own_device_call(std::string_view name) {
  if (name == "vkGetDeviceProcAddr") return untyped(find_device_call);
  if (name == "vkDestroyDevice") return untyped(destroy_device);
  if (name == "vkAllocateMemory") return untyped(allocate_memory);
  if (name == "vkFreeMemory") return untyped(free_memory);
  return nullptr;
}

PFN_vkVoidFunction own_view_call(std::string_view name) {
  const Runner runner = greet_runner(Api::kVulkan);
  if (!runner.changes_view) return nullptr;
  if (name == "vkEnumeratePhysicalDevices") return untyped(list_devices);
  if (name == "vkEnumeratePhysicalDeviceGroups") return untyped(list_groups<false>);
  if (name == "vkEnumeratePhysicalDeviceGroupsKHR") return untyped(list_groups<true>);
  if (!runner.enforces) return nullptr;
  if (name == "vkGetPhysicalDeviceMemoryProperties") return untyped(describe_memory);
  if (name == "vkGetPhysicalDeviceMemoryProperties2") return untyped(describe_memory2<false>);
  if (name == "vkGetPhysicalDeviceMemoryProperties2KHR") return untyped(describe_memory2<true>);
  return nullptr;
}

PFN_vkVoidFunction find_device_call(VkDevice handle, const char* name) {
  if (const auto own = own_device_call(name)) return own;
  const Device* device = handle == VK_NULL_HANDLE ? nullptr : lookup(devices, handle);
  const PFN_vkVoidFunction next = device == nullptr ? nullptr : device->metered.next_call(name);
  const PFN_vkVoidFunction own = next == nullptr ? nullptr : own_work_call(name);
  return own == nullptr ? next : own;
}

PFN_vkVoidFunction find_instance_call(VkInstance handle, const char* name) {
  const std::string_view wanted = name;
  if (wanted == "vkGetInstanceProcAddr") return untyped(find_instance_call);
  if (wanted == "vkCreateInstance") return untyped(create_instance);
  if (wanted == "vkDestroyInstance") return untyped(destroy_instance);
  if (wanted == "vkCreateDevice") return untyped(create_device);
  if (const auto own = own_device_call(wanted)) return own;
  const Instance* instance = handle == VK_NULL_HANDLE ? nullptr : lookup(instances, handle);
  const PFN_vkVoidFunction next = instance == nullptr ? nullptr : instance->find(handle, name);
  const PFN_vkVoidFunction own = next == nullptr ? nullptr : own_view_call(wanted);
  return own == nullptr ? next : own;
}

}  // namespace

MeteredDevice& device_of(const void* handle) {
  return lookup(devices, handle)->metered;
}

}  // namespace testberth::probe

// NOLINTNEXTLINE(readability-identifier-naming,readability-inconsistent-declaration-parameter-name): Vulkan's name
extern "C" [[gnu::visibility("default")]] VkResult vkNegotiateLoaderLayerInterfaceVersion(
    VkNegotiateLayerInterface* offer) {
  constexpr std::uint32_t kInterfaceVersion = 2;
  if (offer->loaderLayerInterfaceVersion < kInterfaceVersion) return VK_ERROR_INITIALIZATION_FAILED;
  offer->loaderLayerInterfaceVersion = kInterfaceVersion;
  offer->pfnGetInstanceProcAddr = testberth::probe::find_instance_call;
  offer->pfnGetDeviceProcAddr = testberth::probe::find_device_call;
  offer->pfnGetPhysicalDeviceProcAddr = nullptr;
  return VK_SUCCESS;
}
