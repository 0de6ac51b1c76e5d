#include "probes/opencl/contexts.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "probes/opencl/device_facts.h"
#include "probes/opencl/listing.h"
#include "probes/runtime.h"

namespace testberth::probe {
namespace {

using Notify = void (*)(const char*, const void*, size_t, void*);

// An entry outlives the program's last reference, since buffers and queues keep their context alive.
struct Context {
  cl_context handle = nullptr;
  Meter* meter = nullptr;
  pid_t creator = 0;  // 0 once the driver's share is given back
  int references = 0;
};

Registry<Context> contexts;

Context* entry_of(cl_context handle) {
  return contexts.find([handle](const Context& context) { return context.handle == handle; });
}

// Unlike a buffer's, a context's memory is claimed afterwards: only then is its device known to be valid.
cl_context note_context(cl_context handle) {
  std::array<cl_device_id, kMostDevices> devices{};
  if (handle == nullptr ||
      next_opencl.clGetContextInfo(handle, CL_CONTEXT_DEVICES, sizeof devices, devices.data(), nullptr) != CL_SUCCESS)
    return handle;
  Meter* meter = meter_of(devices.front());
  if (meter != nullptr) {
    meter->claim(meter->allowance(Api::kOpenCl));
    meter->opened(Api::kOpenCl, {meter->allowance(Api::kOpenCl), false});
  }
  const Guard guard;
  Context* entry = entry_of(handle);
  if (entry == nullptr) entry = contexts.add();
  if (entry != nullptr) *entry = {handle, meter, getpid(), 1};
  return handle;
}

cl_context create_context(const cl_context_properties* properties, cl_uint count, const cl_device_id* devices,
                          Notify notify, void* data, cl_int* error) {
  return note_context(next_opencl.clCreateContext(properties, count, devices, notify, data, error));
}

cl_platform_id platform_in(const cl_context_properties* properties) {
  for (; properties != nullptr && properties[0] != 0; properties += 2) {
    if (properties[0] == CL_CONTEXT_PLATFORM) return std::bit_cast<cl_platform_id>(properties[1]);
  }
  return nullptr;
}

bool is_platform(cl_platform_id platform) {
  std::array<cl_platform_id, kMostDevices> all{};
  next_opencl.clGetPlatformIDs(kMostDevices, all.data(), nullptr);
  return std::find(all.begin(), all.end(), platform) != all.end();
}

cl_context create_context_from_type(const cl_context_properties* properties, cl_device_type type, Notify notify,
                                    void* data, cl_int* error) {
  if (is_platform(platform_in(properties))) {
    const ShownDevices shown(platform_in(properties), type);
    if (shown.differs && shown.count > 0)
      return create_context(properties, shown.count, shown.handles.data(), notify, data, error);
    if (shown.differs && error != nullptr) *error = shown.result;
    if (shown.differs) return nullptr;
  }
  return note_context(next_opencl.clCreateContextFromType(properties, type, notify, data, error));
}

cl_int retain_context(cl_context handle) {
  const cl_int result = next_opencl.clRetainContext(handle);
  const Guard guard;
  if (Context* entry = entry_of(handle); entry != nullptr && result == CL_SUCCESS) ++entry->references;
  return result;
}

// Noted first, because another thread's new context may get the same handle as soon as the driver has it back.
cl_int release_context(cl_context handle) {
  Meter* closed = nullptr;
  {
    const Guard guard;
    Context* entry = entry_of(handle);
    if (entry != nullptr && --entry->references == 0 && std::exchange(entry->creator, 0) == getpid())
      closed = entry->meter;
  }
  const cl_int result = next_opencl.clReleaseContext(handle);
  if (closed != nullptr) closed->closed({closed->allowance(Api::kOpenCl), false});
  return result;
}

}  // namespace

Meter* meter_of(cl_context context) {
  const Guard guard;
  const Context* entry = entry_of(context);
  return entry == nullptr ? nullptr : entry->meter;
}

void intercept_contexts(cl_icd_dispatch& calls) {
  calls.clCreateContext = create_context;
  calls.clCreateContextFromType = create_context_from_type;
  calls.clRetainContext = retain_context;
  calls.clReleaseContext = release_context;
}

}  // namespace testberth::probe
