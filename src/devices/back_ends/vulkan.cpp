// The devices that the Vulkan loader lists.
#include <algorithm>
#include <map>
#include <memory>
#include <utility>

#include "base/text.h"
#include "devices/back_ends.h"
#include "devices/back_ends/vulkan_features.h"
#include "model/gpu_names.h"
#include "platform/conventions.h"
#include "platform/shared_library.h"
#include "probes/vulkan/physical_device.h"

namespace testberth::devices {
namespace {

std::string vulkan_version(std::uint32_t version) {
  return fmt::format("{}.{}.{}", VK_API_VERSION_MAJOR(version), VK_API_VERSION_MINOR(version),
                     VK_API_VERSION_PATCH(version));
}

// The first two are how a machine without a GPU answers.
Listing no_devices(VkResult result) {
  if (result == VK_ERROR_INCOMPATIBLE_DRIVER || result == VK_ERROR_INITIALIZATION_FAILED) return {};
  return {.problems = {fmt::format("Vulkan gave error {} when asked about its devices", static_cast<int>(result))}};
}

class Vulkan : public BackEnd {
 public:
  explicit Vulkan(std::string probe_library) : probe_library_(std::move(probe_library)) {}

  // Beside a GPU that works, a driver that does not load is for hardware that is not there.
  Listing list() override {
    Listing listing = ask_loader();
    if (std::ranges::all_of(listing.devices, &Description::is_software) && !broken_driver_.empty())
      listing.problems.push_back("a Vulkan driver cannot be loaded: " + broken_driver_);
    return listing;
  }

  std::vector<Reading> read(const std::vector<std::int64_t>& /*ours*/) override {
    std::vector<Reading> readings(devices_.size());
    for (size_t i = 0; i < devices_.size(); ++i) {
      if (devices_[i].facts().has_budget) readings[i].used = devices_[i].budget().used_by_all;
    }
    return readings;
  }

  // The helper exits afterwards, which frees the device.
  bool works(size_t place) override {
    const float priority = 1;
    const VkDeviceQueueCreateInfo first_queue{
        .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &priority};
    const VkDeviceCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .queueCreateInfoCount = 1, .pQueueCreateInfos = &first_queue};
    VkDevice device = VK_NULL_HANDLE;
    const VkResult created = call<PFN_vkCreateDevice>("vkCreateDevice")(handles_[place], &info, nullptr, &device);
    if (created != VK_SUCCESS) return created == VK_ERROR_OUT_OF_DEVICE_MEMORY;  // full is not dead
    VkQueue queue = VK_NULL_HANDLE;
    const VkSubmitInfo nothing{VK_STRUCTURE_TYPE_SUBMIT_INFO};
    call<PFN_vkGetDeviceQueue>("vkGetDeviceQueue")(device, 0, 0, &queue);
    return call<PFN_vkQueueSubmit>("vkQueueSubmit")(queue, 1, &nothing, VK_NULL_HANDLE) == VK_SUCCESS &&
           call<PFN_vkQueueWaitIdle>("vkQueueWaitIdle")(queue) == VK_SUCCESS;
  }

 private:
  // The loader says why a library does not open, and then that it was a driver's.
  static VkBool32 hear_loader(VkDebugUtilsMessageSeverityFlagBitsEXT /*severity*/,
                              VkDebugUtilsMessageTypeFlagsEXT /*type*/,
                              const VkDebugUtilsMessengerCallbackDataEXT* said, void* listener) {
    auto& self = *static_cast<Vulkan*>(listener);
    const std::string before = std::exchange(self.last_error_, said->pMessage);
    if (self.last_error_.find("Failed loading library associated with ICD") != std::string::npos)
      self.broken_driver_ = before.empty() ? self.last_error_ : before;
    return VK_FALSE;
  }

  Listing ask_loader() {
    const auto loader = platform::SharedLibrary::load(std::string(platform::kConventions.vulkan_loader));
    find_ = loader ? loader->function<PFN_vkGetInstanceProcAddr>("vkGetInstanceProcAddr") : nullptr;
    if (find_ == nullptr) return {};
    const auto create = call<PFN_vkCreateInstance>("vkCreateInstance");
    const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
    const VkDebugUtilsMessengerCreateInfoEXT listener{.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
                                                      .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
                                                      .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_GENERAL_BIT_EXT,
                                                      .pfnUserCallback = hear_loader,
                                                      .pUserData = this};
    const char* extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;  // the loader's own
    const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                    .pNext = &listener,
                                    .pApplicationInfo = &application,
                                    .enabledExtensionCount = 1,
                                    .ppEnabledExtensionNames = &extension};
    VkInstance instance = VK_NULL_HANDLE;
    if (create == nullptr) return {};
    if (const VkResult result = create(&info, nullptr, &instance); result != VK_SUCCESS) return no_devices(result);
    calls_ = probe::InstanceCalls::load(find_, instance, info);

    std::uint32_t count = 0;
    if (const VkResult result = calls_.devices(instance, &count, nullptr); result != VK_SUCCESS)
      return no_devices(result);
    std::vector<VkPhysicalDevice> handles(count);
    if (const VkResult result = calls_.devices(instance, &count, handles.data()); result < VK_SUCCESS)
      return no_devices(result);
    Listing listing{.probe_loaded = platform::SharedLibrary::find_loaded(probe_library_).has_value()};
    handles.resize(count);
    for (VkPhysicalDevice handle : handles) listing.devices.push_back(describe(handle));
    handles_ = std::move(handles);
    return listing;
  }

  template <class Function>
  Function call(const char* name) const {
    return probe::find_call<Function>(find_, calls_.instance, name);
  }

  Description describe(VkPhysicalDevice handle) {
    Description described = description_of(devices_.emplace_back(calls_, handle).facts());
    auto& properties = described.properties;
    VkPhysicalDeviceProperties basic{};
    calls_.properties(handle, &basic);
    properties["vendor"] = vendor_named(basic.vendorID);
    properties["model"] = fmt::format("{:04x}:{:04x}", basic.vendorID, basic.deviceID);
    properties["vulkan.version"] = vulkan_version(basic.apiVersion);
    const std::string& extensions = properties["vulkan.extensions"] = extensions_of(handle);
    properties["vulkan.features"] =
        feature_names(handle, basic.apiVersion, call<PFN_vkGetPhysicalDeviceFeatures2>("vkGetPhysicalDeviceFeatures2"));
    describe_queues(handle, properties);

    const auto ask = [&](const char* extension, auto answer) {
      VkPhysicalDeviceProperties2 chain{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &answer};
      if (extensions.find(extension) == std::string::npos || calls_.properties2 == nullptr)
        return std::optional<decltype(answer)>();
      calls_.properties2(handle, &chain);
      return std::optional(answer);
    };
    const auto driver = ask(VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME,
                            VkPhysicalDeviceDriverProperties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES});
    properties["driver"] = properties["vulkan.driver"] =
        driver ? fmt::format("{} {}", driver->driverName, driver->driverInfo) : vulkan_version(basic.driverVersion);
    if (const auto bus = ask(
            VK_EXT_PCI_BUS_INFO_EXTENSION_NAME,
            VkPhysicalDevicePCIBusInfoPropertiesEXT{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT})) {
      described.pci = probe::pci_address(bus->pciDomain, bus->pciBus, bus->pciDevice, bus->pciFunction);
    }
    return described;
  }

  std::string extensions_of(VkPhysicalDevice handle) const {
    std::uint32_t count = 0;
    calls_.extensions(handle, nullptr, &count, nullptr);
    std::vector<VkExtensionProperties> extensions(count);
    calls_.extensions(handle, nullptr, &count, extensions.data());
    std::string names;
    for (const VkExtensionProperties& extension : extensions) names = appended(names, " ", extension.extensionName);
    return names;
  }

  void describe_queues(VkPhysicalDevice handle, std::map<std::string, std::string>& properties) const {
    const auto list_families =
        call<PFN_vkGetPhysicalDeviceQueueFamilyProperties>("vkGetPhysicalDeviceQueueFamilyProperties");
    std::uint32_t count = 0;
    list_families(handle, &count, nullptr);
    std::vector<VkQueueFamilyProperties> families(count);
    list_families(handle, &count, families.data());
    std::map<std::string, std::uint32_t> totals;
    std::vector<std::string> described;
    for (const VkQueueFamilyProperties& family : families) {
      std::string abilities;
      // A queue that draws or computes can also transfer, and need not say so.
      for (const auto& [name, flags] :
           {std::pair<const char*, VkQueueFlags>{"graphics", VK_QUEUE_GRAPHICS_BIT},
            {"compute", VK_QUEUE_COMPUTE_BIT},
            {"transfer", VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT}}) {
        const bool is_able = (family.queueFlags & flags) != 0;
        totals[name] += is_able ? family.queueCount : 0;
        if (is_able) abilities = appended(abilities, "+", name);
      }
      described.push_back(fmt::format("{} x {}", family.queueCount, abilities.empty() ? "other" : abilities));
    }
    for (const auto& [name, total] : totals) properties["vulkan." + name + "-queues"] = std::to_string(total);
    properties["vulkan.queue-families"] = join(described, ", ");
  }

  std::string probe_library_;
  std::string last_error_;
  std::string broken_driver_;
  PFN_vkGetInstanceProcAddr find_ = nullptr;
  probe::InstanceCalls calls_;
  std::vector<probe::PhysicalDevice> devices_;
  std::vector<VkPhysicalDevice> handles_;
};

}  // namespace

std::unique_ptr<BackEnd> open_vulkan(const std::string& probe_library) {
  return std::make_unique<Vulkan>(probe_library);
}

}  // namespace testberth::devices
