#include "probes/opencl/device_facts.h"

#include <algorithm>

namespace testberth::probe {
namespace {

PciAddress pci_of(cl_device_id device) {
  cl_device_pci_bus_info_khr bus{};
  if (next_opencl.clGetDeviceInfo(device, CL_DEVICE_PCI_BUS_INFO_KHR, sizeof bus, &bus, nullptr) == CL_SUCCESS) {
    return pci_address(bus.pci_domain, bus.pci_bus, bus.pci_device, bus.pci_function);
  }
  // AMD's older extension: a type, and then the bus, device and function in its last three bytes.
  constexpr cl_device_info kTopologyAmd = 0x4037;
  const auto topology = device_info<std::array<std::uint8_t, 24>>(device, kTopologyAmd);
  return topology[0] == 1 ? pci_address(0, topology[21], topology[22], topology[23]) : 0;
}

DeviceFacts facts_of(cl_device_id device) {
  const bool is_software = (device_info<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0;
  return {.api = Api::kOpenCl,
          .name = device_info<decltype(DeviceFacts::name)>(device, CL_DEVICE_NAME),
          .uuid = device_info<Uuid>(device, CL_DEVICE_UUID_KHR),
          .pci = pci_of(device),
          .bytes = static_cast<std::int64_t>(device_info<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE)),
          .shares_host_memory = is_software || device_info<cl_bool>(device, CL_DEVICE_HOST_UNIFIED_MEMORY) == CL_TRUE,
          .is_software = is_software};
}

}  // namespace

void OpenClDevices::find() {
  std::array<cl_platform_id, kMostDevices> platforms{};
  next_opencl.clGetPlatformIDs(kMostDevices, platforms.data(), nullptr);
  for (cl_platform_id platform : platforms) {
    const auto room = static_cast<cl_uint>(kMostDevices) - count;
    cl_uint found = 0;
    if (platform == nullptr || room == 0) break;
    if (next_opencl.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, room, &handles[count], &found) == CL_SUCCESS)
      count += std::min(found, room);
  }
  for (cl_uint i = 0; i < count; ++i) {
    facts[i] = facts_of(handles[i]);
    for (cl_uint earlier = 0; earlier < i; ++earlier) facts[i].twin += facts[earlier].name == facts[i].name ? 1 : 0;
  }
}

}  // namespace testberth::probe
