// How an attempt went: its verdict, the evidence for a rerun, and what it took.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/curve.h"
#include "model/device.h"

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
  kInterrupted,
  kPortBusy,
  kNoSpace,
  kSanitizer,
  kOther  // one that a later release has added, as in each enum that a journal holds
};

// How a figure of GPU memory was obtained.
enum class Gauge { kVulkan, kOpenCl, kNvml, kDrm, kDeviceTotal, kCuda, kOther };

// The names are part of the JSON report and of the journal.
constexpr auto names_of(Status /*type*/) {
  return std::to_array<std::string_view>({"passed", "failed", "skipped", "disabled", "not-run"});
}
constexpr auto names_of(Cause /*type*/) {
  return std::to_array<std::string_view>({"none", "test", "device-oom", "host-oom", "device-lost", "device-busy",
                                          "device-fault", "no-device", "unsupported", "timeout", "crash", "interrupted",
                                          "port-busy", "no-space", "sanitizer", "other"});
}

constexpr auto names_of(Gauge /*type*/) {
  return std::to_array<std::string_view>({"vulkan", "opencl", "nvml", "drm", "device-total", "cuda", "other"});
}

template <class Enum>
constexpr std::string_view name_of(Enum value) {
  return names_of(value)[static_cast<size_t>(value)];
}

template <class Enum>
constexpr std::optional<Enum> value_named(std::string_view name) {
  const auto names = names_of(Enum());
  for (size_t place = 0; place < names.size(); ++place) {
    if (names[place] == name) return static_cast<Enum>(place);
  }
  return std::nullopt;
}

constexpr bool fails_the_run(Status status) {
  return status == Status::kFailed || status == Status::kNotRun;
}

struct Verdict {
  Status status = Status::kNotRun;
  Cause cause = Cause::kNone;
  std::string reason;  // in ctest's words where it has some
  int signal = 0;      // the one that it crashed with; on Windows the nearest to the exception in `exit_code`
  int exit_code = 0;
  bool bad_command = false;  // not run because the command could not be started
  bool inverted = false;     // passed by WILL_FAIL
  std::string brief;         // the short form of the reason that ctest has for its XML, if it has one

  // The run ended before its turn.
  [[nodiscard]] bool is_dropped() const { return status == Status::kNotRun && cause == Cause::kInterrupted; }

  // The test's own work did not succeed, whatever that counts as.
  [[nodiscard]] bool went_wrong() const { return status == Status::kFailed || status == Status::kSkipped || inverted; }
};

enum class Activity { kAsleep, kComputing, kWaitingOnGpu, kOther };

constexpr auto names_of(Activity /*type*/) {
  return std::to_array<std::string_view>({"asleep", "computing", "waiting-on-gpu", "other"});
}

// An attempt ran out of time: by its TIMEOUT, or by a limit that it keeps itself.
struct Expiry {
  std::string text;
  bool is_own_limit = false;
  Activity activity = Activity::kAsleep;
  std::string earlier_failure;  // a line that told of a failure before that
};

// A neighbour had the port or the disk space that an attempt lacked.
struct Rival {
  std::string name;      // of the test that had it, or the most of it
  std::string resource;  // "port 8080", "/dev/shm"
  Bytes bytes = 0;       // that all neighbours had stored there
};

// An attempt's own signs of why it went wrong.
struct Evidence {
  Cause cause = Cause::kNone;
  std::string text;
  bool fails_alone = false;     // it asked for more than the device has, so no rerun there can help
  bool is_observed = false;     // by a probe or the kernel; otherwise it is only the test's word
  bool gave_up = false;         // it passed, and says that it skipped or fell back for that cause
  std::string earlier_failure;  // a line that told of a failure before this cause, or before it was stopped
  std::string failure_before_hold;
  std::optional<Expiry> expiry;
  std::optional<Rival> rival;
  std::string sanitizer_report;  // its first line, whatever the verdict
};

// An allocation that the driver refused.
struct Refusal {
  Bytes size = 0;   // 0: not told
  Bytes total = 0;  // what the attempt would have held with it, the driver's measured share included

  [[nodiscard]] std::string amount() const { return size > 0 ? format_size(size) : "memory"; }
};

// One allocation of GPU memory, and the code that asked for it.
struct Allocation {
  Bytes bytes = 0;
  std::string library;   // the file's name; empty if it is not known
  std::string function;  // empty if the file has no name for it
};

struct DeviceUse {
  DeviceId device = 0;
  Bytes peak = 0;
  std::optional<Bytes> overhead;  // the driver's share; null where the driver does not tell
  std::optional<Refusal> smallest_refusal;
  Gauge gauge = Gauge::kVulkan;
  Bytes early_peak = 0;  // in its first moment on the device
  Bytes allowance = 0;   // what its probe claimed for the driver's share
  Bytes managed = 0;     // at most, of memory that moves between the device and the host; it is not in `peak`
  std::int64_t allocations = 0;
  bool sized_by_free_memory = false;    // an allocation was a round part of what seemed to be free
  bool has_several_allocators = false;  // processes or threads, so its peak depends on how they keep in step
  Curve curve;                          // with the driver's share, and without held time
  Bytes kept = 0;                       // by its worker, for other tests too; it is not in `peak`
  std::vector<Allocation> largest;      // of those alive at its peak, the largest first; only a probe can tell

  // With the driver's share, as far as that is known.
  [[nodiscard]] Bytes total() const { return peak + kept + overhead.value_or(0); }
};

struct Measurement {
  Seconds seconds = 0;  // held time included
  Seconds held_seconds = 0;
  Seconds startup_seconds = 0;  // of its worker, before the test could begin; they are included too
  std::optional<Bytes> host;
  std::optional<Bytes> worker_host;     // what its worker had before it, which is not in `host`
  std::vector<DeviceUse> devices;       // the fullest first
  bool gpu_known = false;               // with no devices: known to use no GPU
  Gauge gauge = Gauge::kVulkan;         // that showed so
  std::optional<DeviceId> doubtful_on;  // it was one of several there that together took more than foreseen
  std::optional<DeviceUse> estimate;    // to pack by, where its figure is not known
  bool left_gpu_memory = false;         // which the driver had not taken back some time after its end
  Seconds cpu_seconds = 0;              // 0: not measured
  std::optional<Seconds>
      cpu_wait_seconds;          // for which it could have run and had no CPU; null if it was too short to tell
  Seconds longest_gpu_wait = 0;  // of those that a probe timed
  Seconds gpu_wait_seconds = 0;  // all of those together
  Seconds gpu_busy_seconds = 0;  // the part of that for which the GPU was not working for other tests
  std::optional<Bytes> output_bytes;
  std::optional<Bytes> product_bytes;  // of a compile

  [[nodiscard]] Seconds running_seconds() const { return std::max(seconds - held_seconds - startup_seconds, 0.0); }
  // What it would have taken with a CPU and a GPU to itself.
  [[nodiscard]] Seconds unhindered_seconds() const {
    const Seconds hindered = cpu_wait_seconds.value_or(0) + std::max(gpu_wait_seconds - gpu_busy_seconds, 0.0);
    return std::max(running_seconds() - hindered, running_seconds() / 16);
  }
  [[nodiscard]] bool was_starved() const { return cpu_wait_seconds > running_seconds() / 4; }

  // While one of its allocators waits, another goes on and may be done before they would have met.
  [[nodiscard]] bool hold_may_hide_peak() const {
    return held_seconds > 0 && std::ranges::any_of(devices, &DeviceUse::has_several_allocators);
  }

  [[nodiscard]] std::optional<Bytes> gpu() const {
    if (!devices.empty()) return devices.front().peak;
    return gpu_known ? std::optional<Bytes>(0) : std::nullopt;
  }
};

// When an attempt's output came, and what of it is not in its log.
struct OutputFacts {
  // The lines that begin at or after `offset` in the log came at this time from the attempt's start, or a little later.
  struct Arrival {
    size_t offset = 0;
    Seconds seconds = 0;
  };

  std::vector<Arrival> arrivals;
  Seconds longest_silence = 0;
  Seconds silence_began = 0;
  bool was_buffered = false;  // so its times say when a buffer was flushed, and not when a line was printed
  size_t folded_lines = 0;
  Bytes left_out = 0;  // by folding and by the cap
};

// What an attempt was doing when its time ran out.
struct Hang {
  Activity activity = Activity::kAsleep;
  std::string stacks;  // the file that has them; empty if there are none
  std::string where;   // its innermost frames, or why there are none
};

// What Khronos' validation layer said.
struct ValidationMessages {
  size_t count = 0;
  std::vector<std::string> first;  // of each of the first few kinds
};

}  // namespace testberth
