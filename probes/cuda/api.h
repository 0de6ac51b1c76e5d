// The part of CUDA's driver API that the probe needs. tests/cuda_api_check.cpp compares it with NVIDIA's header.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace testberth::probe::cuda {

using Result = int;
using Ordinal = int;
using Address = std::uint64_t;
using Handle = std::uint64_t;  // of physical memory
using Flags = std::uint64_t;
using Context = struct OpaqueContext*;
using Stream = struct OpaqueStream*;
using Pool = struct OpaquePool*;
using Array = struct OpaqueArray*;

constexpr Result kSuccess = 0;
constexpr Result kOutOfMemory = 2;
constexpr Result kStubLibrary = 34;

constexpr int kIntegratedAttribute = 18;
constexpr int kPciBusAttribute = 33;
constexpr int kPciDeviceAttribute = 34;
constexpr int kPciDomainAttribute = 50;
constexpr int kPoolReservedAttribute = 5;
constexpr int kPoolUsedAttribute = 7;
constexpr int kGraphReservedAttribute = 2;
constexpr int kRelaxedCapture = 2;
constexpr std::uintptr_t kPerThreadStream = 2;
constexpr unsigned kSparseArray = 0x40;
constexpr unsigned kDeferredArray = 0x80;
constexpr unsigned kLayeredArray = 0x01;
constexpr unsigned kCubemapArray = 0x04;

// How the properties of a pool and of physical memory both begin.
struct Whereabouts {
  int allocation_type;
  int handle_types;
  int location_type;
  Ordinal location;

  [[nodiscard]] bool is_on_device() const { return allocation_type == 1 && location_type == 1; }  // pinned there
};

struct FlatShape {
  size_t width;
  size_t height;
  int format;
  unsigned channels;
};

struct Shape {
  size_t width;
  size_t height;
  size_t depth;
  int format;
  unsigned channels;
  unsigned flags;
};

// clang-format off
// The calls that the probe stands in front of, and that every driver for CUDA 12.0 has.
#define TESTBERTH_CUDA_12_HOOKS(X) \
  X(cuInit, (unsigned flags), (flags)) \
  X(cuGetProcAddress, (const char* name, void** found, int version, Flags flags), (name, found, version, flags)) \
  X(cuGetProcAddress_v2, (const char* name, void** found, int version, Flags flags, int* status), \
    (name, found, version, flags, status)) \
  X(cuDeviceTotalMem_v2, (size_t* total, Ordinal device), (total, device)) \
  X(cuMemGetInfo_v2, (size_t* free, size_t* total), (free, total)) \
  X(cuDevicePrimaryCtxRetain, (Context* made, Ordinal device), (made, device)) \
  X(cuDevicePrimaryCtxRelease, (Ordinal device), (device)) \
  X(cuDevicePrimaryCtxRelease_v2, (Ordinal device), (device)) \
  X(cuDevicePrimaryCtxReset, (Ordinal device), (device)) \
  X(cuDevicePrimaryCtxReset_v2, (Ordinal device), (device)) \
  X(cuCtxCreate_v2, (Context* made, unsigned flags, Ordinal device), (made, flags, device)) \
  X(cuCtxCreate_v3, (Context* made, void* affinities, int count, unsigned flags, Ordinal device), \
    (made, affinities, count, flags, device)) \
  X(cuCtxDestroy, (Context context), (context)) \
  X(cuCtxDestroy_v2, (Context context), (context)) \
  X(cuMemAlloc_v2, (Address* made, size_t size), (made, size)) \
  X(cuMemAllocPitch_v2, (Address* made, size_t* pitch, size_t width, size_t height, unsigned element), \
    (made, pitch, width, height, element)) \
  X(cuMemAllocManaged, (Address* made, size_t size, unsigned flags), (made, size, flags)) \
  X(cuMemFree_v2, (Address address), (address)) \
  X(cuArrayCreate_v2, (Array* made, const FlatShape* shape), (made, shape)) \
  X(cuArray3DCreate_v2, (Array* made, const Shape* shape), (made, shape)) \
  X(cuMipmappedArrayCreate, (Array* made, const Shape* shape, unsigned levels), (made, shape, levels)) \
  X(cuArrayDestroy, (Array array), (array)) \
  X(cuMipmappedArrayDestroy, (Array array), (array)) \
  X(cuMemAllocAsync, (Address* made, size_t size, Stream stream), (made, size, stream)) \
  X(cuMemAllocAsync_ptsz, (Address* made, size_t size, Stream stream), (made, size, stream)) \
  X(cuMemAllocFromPoolAsync, (Address* made, size_t size, Pool pool, Stream stream), (made, size, pool, stream)) \
  X(cuMemAllocFromPoolAsync_ptsz, (Address* made, size_t size, Pool pool, Stream stream), (made, size, pool, stream)) \
  X(cuMemFreeAsync, (Address address, Stream stream), (address, stream)) \
  X(cuMemFreeAsync_ptsz, (Address address, Stream stream), (address, stream)) \
  X(cuMemPoolCreate, (Pool* made, const Whereabouts* where), (made, where)) \
  X(cuMemPoolTrimTo, (Pool pool, size_t kept), (pool, kept)) \
  X(cuMemPoolDestroy, (Pool pool), (pool)) \
  X(cuGraphUpload, (void* graph, Stream stream), (graph, stream)) \
  X(cuGraphUpload_ptsz, (void* graph, Stream stream), (graph, stream)) \
  X(cuGraphLaunch, (void* graph, Stream stream), (graph, stream)) \
  X(cuGraphLaunch_ptsz, (void* graph, Stream stream), (graph, stream)) \
  X(cuDeviceGraphMemTrim, (Ordinal device), (device)) \
  X(cuMemCreate, (Handle* made, size_t size, const Whereabouts* where, Flags flags), (made, size, where, flags)) \
  X(cuMemRelease, (Handle handle), (handle)) \
  X(cuMemRetainAllocationHandle, (Handle* handle, void* address), (handle, address)) \
  X(cuMemMap, (Address address, size_t size, size_t offset, Handle handle, Flags flags), \
    (address, size, offset, handle, flags)) \
  X(cuMemUnmap, (Address address, size_t size), (address, size)) \
  X(cuCtxSynchronize, (), ()) \
  X(cuStreamSynchronize, (Stream stream), (stream)) \
  X(cuStreamSynchronize_ptsz, (Stream stream), (stream)) \
  X(cuEventSynchronize, (void* event), (event)) \
  X(cuMemcpy, (Address to, Address from, size_t size), (to, from, size)) \
  X(cuMemcpy_ptds, (Address to, Address from, size_t size), (to, from, size)) \
  X(cuMemcpyDtoH_v2, (void* to, Address from, size_t size), (to, from, size)) \
  X(cuMemcpyDtoH_v2_ptds, (void* to, Address from, size_t size), (to, from, size))

// Those that came by CUDA 13.0.
#define TESTBERTH_CUDA_13_HOOKS(X) \
  X(cuCtxCreate_v4, (Context* made, void* parameters, unsigned flags, Ordinal device), \
    (made, parameters, flags, device)) \
  X(cuCtxSynchronize_v2, (Context context), (context))

#define TESTBERTH_CUDA_HOOKS(X) TESTBERTH_CUDA_12_HOOKS(X) TESTBERTH_CUDA_13_HOOKS(X)

// The calls that it only makes.
#define TESTBERTH_CUDA_QUERIES(X) \
  X(cuDriverGetVersion, (int* version), ()) \
  X(cuDeviceGetCount, (int* count), ()) \
  X(cuDeviceGetName, (char* name, int size, Ordinal device), ()) \
  X(cuDeviceGetUuid_v2, (std::array<std::uint8_t, 16>* uuid, Ordinal device), ()) \
  X(cuDeviceGetAttribute, (int* value, int attribute, Ordinal device), ()) \
  X(cuDevicePrimaryCtxGetState, (Ordinal device, unsigned* flags, int* is_active), ()) \
  X(cuCtxGetCurrent, (Context* context), ()) \
  X(cuCtxGetDevice, (Ordinal* device), ()) \
  X(cuStreamGetCtx, (Stream stream, Context* context), ()) \
  X(cuStreamIsCapturing, (Stream stream, int* status), ()) \
  X(cuThreadExchangeStreamCaptureMode, (int* mode), ()) \
  X(cuDeviceGetMemPool, (Pool* pool, Ordinal device), ()) \
  X(cuDeviceGetDefaultMemPool, (Pool* pool, Ordinal device), ()) \
  X(cuMemPoolGetAttribute, (Pool pool, int attribute, void* value), ()) \
  X(cuDeviceGetGraphMemAttribute, (Ordinal device, int attribute, void* value), ())
// clang-format on

struct Calls {
#define TESTBERTH_DECLARE(name, parameters, arguments) Result(*name) parameters;  // NOLINT(*-macro-parentheses)
  TESTBERTH_CUDA_HOOKS(TESTBERTH_DECLARE)
  TESTBERTH_CUDA_QUERIES(TESTBERTH_DECLARE)
#undef TESTBERTH_DECLARE
};

// What the front calls the real driver. It is a link beside the front.
constexpr const char* kDriverLink = "libcuda.so.driver";
constexpr const char* kDriverName = "libcuda.so.1";

// The probe library's one entry point for the front.
extern "C" [[gnu::visibility("default")]] const Calls* testberth_cuda_hooks();

}  // namespace testberth::probe::cuda
