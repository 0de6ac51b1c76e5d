// What OpenCL tells about its devices. The layer and the driver helper both ask through this.
#pragma once

#include <array>

#include "probes/opencl/api.h"
#include "probes/view.h"

namespace testberth::probe {

// The value, or zeros if the device does not know the question.
template <class Value>
Value device_info(cl_device_id device, cl_device_info name) {
  Value value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): some values are handles
  return next_opencl.clGetDeviceInfo(device, name, sizeof value, &value, nullptr) == CL_SUCCESS ? value : Value{};
}

// Every device of every platform, in the drivers' order.
struct OpenClDevices {
  std::array<cl_device_id, kMostDevices> handles{};
  std::array<DeviceFacts, kMostDevices> facts{};
  cl_uint count = 0;

  void find();
};

}  // namespace testberth::probe
