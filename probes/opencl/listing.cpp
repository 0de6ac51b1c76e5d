#include "probes/opencl/listing.h"

#include <pthread.h>

#include <algorithm>
#include <cstring>

#include "probes/opencl/device_facts.h"

namespace testberth::probe {
namespace {

struct Known {
  OpenClDevices all;
  View<cl_device_id> view;
};

const Known& known() {
  static Known found;
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] {
    found.all.find();
    for (cl_uint i = 0; i < found.all.count; ++i)
      found.view.add(found.all.handles[i], placement_of(found.all.facts[i]));
  });
  return found;
}

bool changes_view() {
  return greet_runner(Api::kOpenCl).changes_view;
}

size_t rank_of_platform(cl_platform_id platform) {
  size_t rank = kMostDevices;
  for (cl_uint i = 0; i < known().all.count; ++i) {
    cl_device_id device = known().all.handles[i];
    if (device_info<cl_platform_id>(device, CL_DEVICE_PLATFORM) == platform)
      rank = std::min(rank, known().view.rank_of(device));
  }
  return rank;
}

cl_int get_platforms(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
  const cl_int result = next_opencl.clGetPlatformIDs(room, platforms, count);
  if (!changes_view() || result != CL_SUCCESS || platforms == nullptr) return result;
  std::array<cl_platform_id, kMostDevices> all{};
  cl_uint total = 0;
  next_opencl.clGetPlatformIDs(kMostDevices, all.data(), &total);
  total = std::min<cl_uint>(total, kMostDevices);
  View<cl_device_id>::sort_by_rank(all.data(), all.data() + total, rank_of_platform);
  std::copy_n(all.begin(), std::min(room, total), platforms);
  return result;
}

cl_int get_devices(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id* devices, cl_uint* count) {
  const cl_int result = next_opencl.clGetDeviceIDs(platform, type, room, devices, count);
  if (!changes_view() || result != CL_SUCCESS) return result;
  const ShownDevices shown(platform, type);
  if (!shown.differs) return result;
  if (count != nullptr) *count = shown.count;
  if (devices != nullptr) std::copy_n(shown.handles.begin(), std::min(room, shown.count), devices);
  return shown.result;
}

cl_int get_device_info(cl_device_id device, cl_device_info name, size_t room, void* value, size_t* size) {
  const cl_int result = next_opencl.clGetDeviceInfo(device, name, room, value, size);
  const bool is_size = name == CL_DEVICE_GLOBAL_MEM_SIZE || name == CL_DEVICE_MAX_MEM_ALLOC_SIZE;
  if (result != CL_SUCCESS || !is_size || value == nullptr || !changes_view()) return result;
  const auto limit = static_cast<cl_ulong>(known().view.placement_of(device).enforced);
  cl_ulong bytes = 0;
  std::memcpy(&bytes, value, sizeof bytes);
  if (limit > 0 && limit < bytes) std::memcpy(value, &limit, sizeof limit);
  return result;
}

}  // namespace

Meter* meter_of(cl_device_id device) {
  if (!greet_runner(Api::kOpenCl).is_there) return nullptr;
  for (; device != nullptr; device = device_info<cl_device_id>(device, CL_DEVICE_PARENT_DEVICE)) {
    for (cl_uint i = 0; i < known().all.count; ++i) {
      if (known().all.handles[i] == device) return Meter::for_device(known().all.facts[i]);
    }
  }
  return nullptr;
}

ShownDevices::ShownDevices(cl_platform_id platform, cl_device_type type) {
  if (!changes_view()) return;
  const auto list = [&](cl_device_type wanted) {
    if (next_opencl.clGetDeviceIDs(platform, wanted, kMostDevices, handles.data(), &count) != CL_SUCCESS) count = 0;
    const auto listed = handles;
    const cl_uint total = std::min<cl_uint>(count, kMostDevices);
    count = known().view.arrange(handles.data(), total);
    differs |= count != total || handles != listed;
  };
  list(type);
  if (differs && type == CL_DEVICE_TYPE_DEFAULT) {
    list(CL_DEVICE_TYPE_ALL);
    count = std::min(count, 1U);
  }
  if (count == 0) result = CL_DEVICE_NOT_FOUND;
}

void intercept_listing(cl_icd_dispatch& calls) {
  calls.clGetPlatformIDs = get_platforms;
  calls.clGetDeviceIDs = get_devices;
  calls.clGetDeviceInfo = get_device_info;
}

}  // namespace testberth::probe
