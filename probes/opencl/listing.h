// The calls that list platforms and devices, answered with those that the test is to see.
#pragma once

#include <array>

#include "probes/meter.h"
#include "probes/opencl/api.h"
#include "probes/view.h"

namespace testberth::probe {

// Null if there is no runner, or if no platform lists the device or its parent.
Meter* meter_of(cl_device_id device);

// The driver's list for these arguments, less the hidden devices. It has checked the arguments.
struct ShownDevices {
  cl_int result = CL_SUCCESS;
  bool differs = false;
  cl_uint count = 0;
  std::array<cl_device_id, kMostDevices> handles{};

  ShownDevices(cl_platform_id platform, cl_device_type type);
};

void intercept_listing(cl_icd_dispatch& calls);

}  // namespace testberth::probe
