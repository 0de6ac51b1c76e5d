// Holds src/devices/back_ends/nvml_api.h against NVIDIA's own header.
// It is never run: `./dev lint` checks that it compiles.
#if __has_include(<nvml.h>)
#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <nvml.h>

#include <cstddef>
#include <type_traits>

#include "devices/back_ends/nvml_api.h"

namespace testberth::devices::nvml {
namespace {

// Our type for each of theirs.
template <class Theirs>
struct Ours : std::conditional<std::is_enum_v<Theirs>, int, Theirs> {};
template <class Theirs>
using OursFor = typename Ours<Theirs>::type;
template <class Theirs>
struct Ours<Theirs*> : std::type_identity<OursFor<Theirs>*> {};
template <class Value, class... Arguments>
struct Ours<Value(Arguments...)> : std::type_identity<OursFor<Value>(OursFor<Arguments>...)> {};

#define SAME_TYPE(ours, theirs) \
  template <>                   \
  struct Ours<theirs> : std::type_identity<ours> {}
#define SAME_STRUCT(ours, theirs) \
  SAME_TYPE(ours, theirs);        \
  static_assert(sizeof(ours) == sizeof(theirs))
#define SAME_FIELD(ours, our_field, theirs, their_field)                      \
  static_assert(offsetof(ours, our_field) == offsetof(theirs, their_field) && \
                sizeof(ours::our_field) == sizeof(theirs::their_field))

SAME_TYPE(Handle, nvmlDevice_st);
SAME_TYPE(void, nvmlProcessInfo_v1_t);
SAME_TYPE(void, nvmlProcessInfo_v2_t);

SAME_STRUCT(Memory, nvmlMemory_t);
SAME_FIELD(Memory, total, nvmlMemory_t, total);
SAME_FIELD(Memory, free, nvmlMemory_t, free);
SAME_FIELD(Memory, used, nvmlMemory_t, used);

SAME_STRUCT(MemoryV2, nvmlMemory_v2_t);
SAME_FIELD(MemoryV2, version, nvmlMemory_v2_t, version);
SAME_FIELD(MemoryV2, total, nvmlMemory_v2_t, total);
SAME_FIELD(MemoryV2, free, nvmlMemory_v2_t, free);
SAME_FIELD(MemoryV2, used, nvmlMemory_v2_t, used);
static_assert(MemoryV2().version == nvmlMemory_v2);

SAME_STRUCT(Pci, nvmlPciInfo_t);
SAME_FIELD(Pci, model, nvmlPciInfo_t, pciDeviceId);
SAME_FIELD(Pci, bus_id, nvmlPciInfo_t, busId);

SAME_STRUCT(Accounting, nvmlAccountingStats_t);
SAME_FIELD(Accounting, peak, nvmlAccountingStats_t, maxMemoryUsage);

static_assert(kProcessV1Size == sizeof(nvmlProcessInfo_v1_t) && kProcessV2Size == sizeof(nvmlProcessInfo_v2_t));
SAME_FIELD(Process, pid, nvmlProcessInfo_v1_t, pid);
SAME_FIELD(Process, bytes, nvmlProcessInfo_v1_t, usedGpuMemory);
SAME_FIELD(Process, pid, nvmlProcessInfo_v2_t, pid);
SAME_FIELD(Process, bytes, nvmlProcessInfo_v2_t, usedGpuMemory);

#define SAME_CALL(member, name, signature) static_assert(std::is_same_v<OursFor<decltype(name)>, signature>, #name);
TESTBERTH_NVML_CALLS(SAME_CALL)

// Each version of a list has the entries that nvml.cpp expects of it.
template <class Entry>
using TheirList = nvmlReturn_t(nvmlDevice_t, unsigned*, Entry*);
static_assert(std::is_same_v<OursFor<TheirList<nvmlProcessInfo_v2_t>>, ListProcesses>);
#define SAME_LISTS(name)                                                                \
  static_assert(std::is_same_v<decltype(name), TheirList<nvmlProcessInfo_v1_t>> &&      \
                std::is_same_v<decltype(name##_v2), TheirList<nvmlProcessInfo_v2_t>> && \
                std::is_same_v<decltype(name##_v3), TheirList<nvmlProcessInfo_v2_t>>)
SAME_LISTS(nvmlDeviceGetComputeRunningProcesses);
SAME_LISTS(nvmlDeviceGetGraphicsRunningProcesses);
SAME_LISTS(nvmlDeviceGetMPSComputeRunningProcesses);

static_assert(kSuccess == NVML_SUCCESS && kNotSupported == NVML_ERROR_NOT_SUPPORTED);
static_assert(kNoPermission == NVML_ERROR_NO_PERMISSION && kNotFound == NVML_ERROR_NOT_FOUND);
static_assert(kInsufficientSize == NVML_ERROR_INSUFFICIENT_SIZE && kGpuIsLost == NVML_ERROR_GPU_IS_LOST);
static_assert(kResetRequired == NVML_ERROR_RESET_REQUIRED && kBlockedByOs == NVML_ERROR_OPERATING_SYSTEM);
static_assert(kModeProhibited == NVML_COMPUTEMODE_PROHIBITED);
static_assert(kModeExclusiveProcess == NVML_COMPUTEMODE_EXCLUSIVE_PROCESS && kMigEnabled == NVML_DEVICE_MIG_ENABLE);
static_assert(kTextSize >= NVML_DEVICE_UUID_V2_BUFFER_SIZE && kTextSize >= NVML_DEVICE_NAME_V2_BUFFER_SIZE);
static_assert(kNotAvailable == static_cast<std::uint64_t>(NVML_VALUE_NOT_AVAILABLE));

}  // namespace
}  // namespace testberth::devices::nvml
#elif defined(NEEDS_NVIDIA_HEADERS)  // clang-tidy is not given the header
#error "nvml.h is not on the include path"
#endif
