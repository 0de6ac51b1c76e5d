// The little of NVML that testberth calls, so that it builds without NVIDIA's toolkit. tests/nvml_api_check.cpp holds
// these declarations against the real header.
#pragma once

#include <array>
#include <cstdint>

namespace testberth::devices::nvml {

struct Handle;

constexpr int kSuccess = 0;
constexpr int kNotSupported = 3;
constexpr int kNoPermission = 4;
constexpr int kNotFound = 6;
constexpr int kInsufficientSize = 7;
constexpr int kGpuIsLost = 15;
constexpr int kResetRequired = 16;
constexpr int kBlockedByOs = 17;

constexpr int kModeProhibited = 2;
constexpr int kModeExclusiveProcess = 3;
constexpr unsigned kMigEnabled = 1;
constexpr unsigned kTextSize = 96;
constexpr std::uint64_t kNotAvailable = ~std::uint64_t{0};

struct Memory {
  std::uint64_t total, free, used;
};

struct MemoryV2 {
  unsigned version = 0x02000028;
  std::uint64_t total = 0, reserved = 0, free = 0, used = 0;
};

struct Pci {
  std::array<char, 16> legacy_bus_id;
  unsigned domain, bus, device, model, subsystem;
  std::array<char, 32> bus_id;
};

// The start of each entry in a process list. The rest depends on the symbol's version.
struct Process {
  unsigned pid;
  std::uint64_t bytes;
};
constexpr size_t kProcessV1Size = 16;
constexpr size_t kProcessV2Size = 24;
constexpr size_t kEarly535ProcessSize = 32;

struct Accounting {
  unsigned gpu_share, memory_share;
  std::uint64_t peak, time, start_time;
  unsigned is_running;
  std::array<unsigned, 5> reserved;
};

using ListProcesses = int(Handle*, unsigned*, void*);

// Each with the name of its symbol.
#define TESTBERTH_NVML_CALLS(CALL)                                                        \
  CALL(init, nvmlInit_v2, int())                                                          \
  CALL(error_text, nvmlErrorString, const char*(int))                                     \
  CALL(driver_version, nvmlSystemGetDriverVersion, int(char*, unsigned))                  \
  CALL(cuda_version, nvmlSystemGetCudaDriverVersion, int(int*))                           \
  CALL(count, nvmlDeviceGetCount_v2, int(unsigned*))                                      \
  CALL(handle, nvmlDeviceGetHandleByIndex_v2, int(unsigned, Handle**))                    \
  CALL(name, nvmlDeviceGetName, int(Handle*, char*, unsigned))                            \
  CALL(uuid, nvmlDeviceGetUUID, int(Handle*, char*, unsigned))                            \
  CALL(pci, nvmlDeviceGetPciInfo_v3, int(Handle*, Pci*))                                  \
  CALL(memory, nvmlDeviceGetMemoryInfo, int(Handle*, Memory*))                            \
  CALL(memory_v2, nvmlDeviceGetMemoryInfo_v2, int(Handle*, MemoryV2*))                    \
  CALL(capability, nvmlDeviceGetCudaComputeCapability, int(Handle*, int*, int*))          \
  CALL(compute_mode, nvmlDeviceGetComputeMode, int(Handle*, int*))                        \
  CALL(mig_mode, nvmlDeviceGetMigMode, int(Handle*, unsigned*, unsigned*))                \
  CALL(mig_slots, nvmlDeviceGetMaxMigDeviceCount, int(Handle*, unsigned*))                \
  CALL(mig_handle, nvmlDeviceGetMigDeviceHandleByIndex, int(Handle*, unsigned, Handle**)) \
  CALL(mig_instance, nvmlDeviceGetGpuInstanceId, int(Handle*, unsigned*))                 \
  CALL(accounting, nvmlDeviceGetAccountingStats, int(Handle*, unsigned, Accounting*))

}  // namespace testberth::devices::nvml
