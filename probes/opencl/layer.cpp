// The OpenCL layer's entry points.
#include <cstring>
#include <utility>

#include "probes/opencl/contexts.h"
#include "probes/opencl/listing.h"
#include "probes/opencl/memory.h"

namespace testberth::probe {
namespace {

cl_icd_dispatch own_calls{};
bool is_in_chain = false;

cl_int describe_layer(cl_layer_info name, size_t room, void* value, size_t* size) {
  constexpr cl_layer_api_version kVersion = CL_LAYER_API_VERSION_100;
  if (name != CL_LAYER_API_VERSION || (value != nullptr && room < sizeof kVersion)) return CL_INVALID_VALUE;
  if (value != nullptr) std::memcpy(value, &kVersion, sizeof kVersion);
  if (size != nullptr) *size = sizeof kVersion;
  return CL_SUCCESS;
}

cl_int join_chain(cl_uint offered, const cl_icd_dispatch* next, cl_uint* taken, const cl_icd_dispatch** own) {
  constexpr cl_uint kKnown = sizeof(cl_icd_dispatch) / sizeof(void*);
  // A layer that is named twice would call itself for ever.
  if (next == nullptr || taken == nullptr || own == nullptr || offered < kKnown || std::exchange(is_in_chain, true))
    return CL_INVALID_VALUE;
  own_calls = next_opencl = *next;
  intercept_listing(own_calls);
  intercept_contexts(own_calls);
  intercept_memory(own_calls);
  *taken = kKnown;
  *own = &own_calls;
  greet_runner(Api::kOpenCl);
  return CL_SUCCESS;
}

}  // namespace
}  // namespace testberth::probe

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name): OpenCL's names
extern "C" [[gnu::visibility("default")]] cl_int clGetLayerInfo(cl_layer_info name, size_t room, void* value,
                                                                size_t* size) {
  return testberth::probe::describe_layer(name, room, value, size);
}

extern "C" [[gnu::visibility("default")]] cl_int clInitLayer(cl_uint offered, const cl_icd_dispatch* next,
                                                             cl_uint* taken, const cl_icd_dispatch** own) {
  return testberth::probe::join_chain(offered, next, taken, own);
}

// Khronos' loader drops a layer that lacks this one. The properties only offer to unload it early.
extern "C" [[gnu::visibility("default")]] cl_int clInitLayerWithProperties(cl_uint offered, const cl_icd_dispatch* next,
                                                                           cl_uint* taken, const cl_icd_dispatch** own,
                                                                           const cl_ulong* /*properties*/) {
  return testberth::probe::join_chain(offered, next, taken, own);
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
