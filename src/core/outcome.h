// How an attempt went: its verdict, the evidence for a rerun, and what it took.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/device.h"

namespace testberth {

enum class Status { kPassed, kFailed, kSkipped, kDisabled, kNotRun };
enum class Cause {
  kNone,
  kTest,
  kDeviceOom,
  kHostOom,
  kDeviceLost,
  kDeviceBusy,
  kDeviceFault,
  kNoDevice,
  kUnsupported,
  kTimeout,
  kCrash,
  kInterrupted
};

// How a figure of GPU memory was obtained.
enum class Gauge { kVulkan, kOpenCl, kNvml, kDrm, kDeviceTotal, kLedger };

// The names are part of the JSON report and of the journal.
constexpr auto names_of(Status /*type*/) {
  return std::to_array<std::string_view>({"passed", "failed", "skipped", "disabled", "not-run"});
}
constexpr auto names_of(Cause /*type*/) {
  return std::to_array<std::string_view>({"none", "test", "device-oom", "host-oom", "device-lost", "device-busy",
                                          "device-fault", "no-device", "unsupported", "timeout", "crash",
                                          "interrupted"});
}

constexpr auto names_of(Gauge /*type*/) {
  return std::to_array<std::string_view>({"vulkan", "opencl", "nvml", "drm", "device-total", "ledger"});
}

constexpr bool is_probe(Gauge gauge) {
  return gauge == Gauge::kVulkan || gauge == Gauge::kOpenCl;
}

template <class Enum>
constexpr std::string_view name_of(Enum value) {
  return names_of(value)[static_cast<size_t>(value)];
}

constexpr bool fails_the_run(Status status) {
  return status == Status::kFailed || status == Status::kNotRun;
}

struct Verdict {
  Status status = Status::kNotRun;
  Cause cause = Cause::kNone;
  std::string reason;  // in ctest's words where it has some
  int signal = 0;      // the one that it crashed with
  int exit_code = 0;
  bool bad_command = false;  // not run because the command could not be started
  bool inverted = false;     // passed by WILL_FAIL

  // The run ended before its turn.
  [[nodiscard]] bool is_dropped() const { return status == Status::kNotRun && cause == Cause::kInterrupted; }

  // The test's own work did not succeed, whatever that counts as.
  [[nodiscard]] bool went_wrong() const { return status == Status::kFailed || status == Status::kSkipped || inverted; }
};

// An attempt's own sign of why it went wrong.
struct Evidence {
  Cause cause = Cause::kNone;
  std::string text;
  bool fails_alone = false;  // it asked for more than the device has, so no rerun there can help

  [[nodiscard]] bool may_be_a_neighbours_doing() const {
    return (cause == Cause::kDeviceOom || cause == Cause::kHostOom || cause == Cause::kDeviceBusy) && !fails_alone;
  }
};

// An allocation that the driver refused.
struct Refusal {
  Bytes size = 0;   // 0: not told
  Bytes total = 0;  // what the attempt would have held with it, the driver's measured share included

  [[nodiscard]] std::string amount() const { return size > 0 ? format_size(size) : "memory"; }
};

struct DeviceUse {
  DeviceId device = 0;
  Bytes peak = 0;
  std::optional<Bytes> overhead;  // the driver's share; null where the driver does not tell
  std::optional<Refusal> smallest_refusal;
  Gauge gauge = Gauge::kVulkan;
  Bytes early_peak = 0;  // in its first moment on the device
};

struct Measurement {
  Seconds seconds = 0;  // held time included
  Seconds held_seconds = 0;
  std::optional<Bytes> host;
  std::vector<DeviceUse> devices;       // the fullest first
  bool gpu_known = false;               // with no devices: known to use no GPU
  Gauge gauge = Gauge::kVulkan;         // that showed so
  std::optional<DeviceId> doubtful_on;  // it was one of several there that together took more than foreseen
  bool left_gpu_memory = false;         // which the driver had not taken back some time after its end

  [[nodiscard]] std::optional<Bytes> gpu() const {
    if (!devices.empty()) return devices.front().peak;
    return gpu_known ? std::optional<Bytes>(0) : std::nullopt;
  }
};

}  // namespace testberth
