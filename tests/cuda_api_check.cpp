// Holds probes/cuda/api.h against NVIDIA's own header. It is never run: `./dev lint` checks that it compiles.
#if __has_include(<cuda.h>)
#define __CUDA_API_VERSION_INTERNAL  // declares every variant under its exported name
#include <cuda.h>

#include <type_traits>

#include "probes/cuda/api.h"

namespace testberth::probe::cuda {
namespace {

// Two types are passed alike if they have one size, and so have the numbers that they point to.
template <class Type>
constexpr size_t size_behind() {
  using Target = std::remove_pointer_t<Type>;
  if constexpr (std::is_pointer_v<Type> && (std::is_scalar_v<Target>)) return sizeof(Target);
  return 0;
}

template <class... Ours, class... Theirs>
constexpr bool is_called_alike(Result (*)(Ours...), CUresult (*)(Theirs...)) {
  return ((sizeof(Ours) == sizeof(Theirs) && size_behind<Ours>() == size_behind<Theirs>()) && ...);
}

#define SAME_CALL(call, parameters, arguments) \
  static_assert(is_called_alike(decltype(Calls::call)(), decltype (&::call)()), #call);
TESTBERTH_CUDA_HOOKS(SAME_CALL)
TESTBERTH_CUDA_QUERIES(SAME_CALL)

#define SAME_FIELD(ours, our_field, theirs, their_field)                      \
  static_assert(offsetof(ours, our_field) == offsetof(theirs, their_field) && \
                sizeof(ours::our_field) == sizeof(theirs::their_field))
SAME_FIELD(Whereabouts, allocation_type, CUmemAllocationProp, type);
SAME_FIELD(Whereabouts, location_type, CUmemAllocationProp, location.type);
SAME_FIELD(Whereabouts, location, CUmemAllocationProp, location.id);
SAME_FIELD(Whereabouts, allocation_type, CUmemPoolProps, allocType);
SAME_FIELD(Whereabouts, location_type, CUmemPoolProps, location.type);
SAME_FIELD(Whereabouts, location, CUmemPoolProps, location.id);
SAME_FIELD(FlatShape, height, CUDA_ARRAY_DESCRIPTOR, Height);
SAME_FIELD(FlatShape, format, CUDA_ARRAY_DESCRIPTOR, Format);
SAME_FIELD(FlatShape, channels, CUDA_ARRAY_DESCRIPTOR, NumChannels);
SAME_FIELD(Shape, depth, CUDA_ARRAY3D_DESCRIPTOR, Depth);
SAME_FIELD(Shape, format, CUDA_ARRAY3D_DESCRIPTOR, Format);
SAME_FIELD(Shape, channels, CUDA_ARRAY3D_DESCRIPTOR, NumChannels);
SAME_FIELD(Shape, flags, CUDA_ARRAY3D_DESCRIPTOR, Flags);

static_assert(CU_MEM_ALLOCATION_TYPE_PINNED == 1 && CU_MEM_LOCATION_TYPE_DEVICE == 1);
static_assert(kSuccess == CUDA_SUCCESS && kOutOfMemory == CUDA_ERROR_OUT_OF_MEMORY);
static_assert(kStubLibrary == CUDA_ERROR_STUB_LIBRARY && kIntegratedAttribute == CU_DEVICE_ATTRIBUTE_INTEGRATED);
static_assert(kPciBusAttribute == CU_DEVICE_ATTRIBUTE_PCI_BUS_ID);
static_assert(kPciDeviceAttribute == CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID);
static_assert(kPciDomainAttribute == CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID);
static_assert(kPoolReservedAttribute == CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT);
static_assert(kPoolUsedAttribute == CU_MEMPOOL_ATTR_USED_MEM_CURRENT);
static_assert(kGraphReservedAttribute == CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT);
static_assert(kRelaxedCapture == CU_STREAM_CAPTURE_MODE_RELAXED);
static_assert(kSparseArray == CUDA_ARRAY3D_SPARSE && kDeferredArray == CUDA_ARRAY3D_DEFERRED_MAPPING);
static_assert(kLayeredArray == CUDA_ARRAY3D_LAYERED && kCubemapArray == CUDA_ARRAY3D_CUBEMAP);

}  // namespace
}  // namespace testberth::probe::cuda
#elif defined(NEEDS_NVIDIA_HEADERS)  // clang-tidy is not given the header
#error "cuda.h is not on the include path"
#endif
