// berth-survey PROBE_LIBRARY: lists the Vulkan devices, and tells how full they are when asked. It is a process of
// its own so that a driver which crashes or hangs does not take the run with it.
#include <dlfcn.h>
#include <sys/prctl.h>

#include <csignal>
#include <vector>

#include "devices/survey_protocol.h"
#include "os/message.h"
#include "probes/vulkan/physical_device.h"

namespace testberth::devices {
namespace {

using probe::find_call;
using probe::PhysicalDevice;

std::vector<PhysicalDevice> find_devices() {
  void* loader = dlopen("libvulkan.so.1", RTLD_NOW);
  if (loader == nullptr) return {};
  const auto find = find_call<PFN_vkGetInstanceProcAddr>(dlsym, loader, "vkGetInstanceProcAddr");
  if (find == nullptr) return {};
  const auto create = find_call<PFN_vkCreateInstance>(find, VkInstance{}, "vkCreateInstance");
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_1};
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
  VkInstance instance = VK_NULL_HANDLE;
  if (create == nullptr || create(&info, nullptr, &instance) != VK_SUCCESS) return {};

  const auto enumerate = find_call<PFN_vkEnumeratePhysicalDevices>(find, instance, "vkEnumeratePhysicalDevices");
  std::uint32_t count = 0;
  if (enumerate(instance, &count, nullptr) != VK_SUCCESS) return {};
  std::vector<VkPhysicalDevice> handles(count);
  if (enumerate(instance, &count, handles.data()) < VK_SUCCESS) return {};
  const auto calls = probe::InstanceCalls::load(find, instance, info);
  std::vector<PhysicalDevice> devices;
  for (std::uint32_t i = 0; i < count; ++i) devices.emplace_back(calls, handles[i]);
  return devices;
}

void serve(int runner, const char* probe_library) {
  const std::vector<PhysicalDevice> devices = find_devices();
  const bool probe_loaded = dlopen(probe_library, RTLD_NOW | RTLD_NOLOAD) != nullptr;
  os::send_message(runner, Greeting{static_cast<std::uint32_t>(devices.size()), probe_loaded});
  for (const PhysicalDevice& device : devices) os::send_message(runner, device.facts());
  for (char request = 0; os::receive_message(runner, request);) {
    std::vector<std::int64_t> used;
    used.reserve(devices.size());
    for (const PhysicalDevice& device : devices) {
      used.push_back(device.facts().has_budget ? device.budget().used_by_all : kUseUnknown);
    }
    os::send_bytes(runner, used.data(), used.size() * sizeof(std::int64_t));
  }
}

}  // namespace
}  // namespace testberth::devices

int main(int argc, char** argv) {
  if (argc != 2) return 1;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  testberth::devices::serve(STDIN_FILENO, argv[1]);
  _exit(0);  // some drivers hang in their exit handlers
}
