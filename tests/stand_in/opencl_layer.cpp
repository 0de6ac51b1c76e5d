// An OpenCL layer that makes PoCL's devices look like the stand-in GPUs, by type, name, UUID and size. Their memory
// is still PoCL's, and does not run out.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include <algorithm>
#include <cstring>

#include "shared_memory.h"

namespace stand_in {
namespace {

cl_icd_dispatch pocl;
cl_icd_dispatch disguised;

cl_int answer(const void* bytes, size_t count, size_t room, void* value, size_t* size) {
  if (value != nullptr && room < count) return CL_INVALID_VALUE;
  if (value != nullptr) std::memcpy(value, bytes, count);
  if (size != nullptr) *size = count;
  return CL_SUCCESS;
}

size_t index_of(cl_device_id device) {
  cl_platform_id platform = nullptr;
  std::array<cl_device_id, 8> all{};
  pocl.clGetPlatformIDs(1, &platform, nullptr);
  pocl.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, all.size(), all.data(), nullptr);
  return static_cast<size_t>(std::ranges::find(all, device) - all.begin());
}

cl_int get_device_info(cl_device_id device, cl_device_info name, size_t room, void* value, size_t* size) {
  const size_t gpu = index_of(device);
  const auto give = [&](const auto& fact) { return answer(&fact, sizeof fact, room, value, size); };
  switch (gpu < gpu_count() ? name : 0) {
    case CL_DEVICE_TYPE:
      return give(cl_device_type{CL_DEVICE_TYPE_GPU});
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
      return give(cl_bool{CL_FALSE});
    case CL_DEVICE_GLOBAL_MEM_SIZE:
      return give(cl_ulong{capacity(gpu)});
    case CL_DEVICE_UUID_KHR:
      return give(uuid_of(gpu));
    case CL_DEVICE_NAME:
      return answer(name_of(gpu).c_str(), name_of(gpu).size() + 1, room, value, size);
    default:
      return pocl.clGetDeviceInfo(device, name, room, value, size);
  }
}

}  // namespace
}  // namespace stand_in

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name): OpenCL's names
extern "C" cl_int clGetLayerInfo(cl_layer_info name, size_t room, void* value, size_t* size) {
  const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  return name == CL_LAYER_API_VERSION ? stand_in::answer(&version, sizeof version, room, value, size)
                                      : CL_INVALID_VALUE;
}

extern "C" cl_int clInitLayer(cl_uint offered, const cl_icd_dispatch* next, cl_uint* taken,
                              const cl_icd_dispatch** own) {
  *taken = std::min<cl_uint>(offered, sizeof(cl_icd_dispatch) / sizeof(void*));
  std::memcpy(&stand_in::pocl, next, *taken * sizeof(void*));
  stand_in::disguised = stand_in::pocl;
  stand_in::disguised.clGetDeviceInfo = stand_in::get_device_info;
  *own = &stand_in::disguised;
  return CL_SUCCESS;
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
