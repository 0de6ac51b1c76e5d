#include "judge/evidence.h"

#include "core/text.h"

namespace testberth::judge {
namespace {

constexpr int kSigkill = 9;
constexpr int kShellStatusForSigkill = 128 + kSigkill;
constexpr size_t kLongestQuote = 160;

// The APIs' own error names and wordings, never a bare "out of memory": that is also in the names of tests. The
// device comes first, since libraries wrap its errors in std::bad_alloc.
constexpr auto kRules = std::to_array<std::pair<Cause, std::string_view>>({
    {Cause::kDeviceOom,
     "ERROR_OUT_OF_DEVICE_MEMORY|ErrorOutOfDeviceMemory|OutOfDeviceMemoryError|"
     "CUDA_ERROR_OUT_OF_MEMORY|cudaErrorMemoryAllocation|hipErrorOutOfMemory|_STATUS_ALLOC_FAILED|"
     "(CUDA|HIP)( error:)? out of memory|(cuda|hip)Malloc[A-Za-z ]* failed|Out of memory error on GPU|"
     "CL_MEM_OBJECT_ALLOCATION_FAILURE|RESOURCE_EXHAUSTED: (Out of memory|Failed to allocate)"},
    {Cause::kDeviceBusy,
     "cudaErrorDevicesUnavailable|CUDA_ERROR_DEVICE_UNAVAILABLE|CUDA-capable device.* busy or unavailable"},
    {Cause::kHostOom,
     "(instance of '|what\\(\\): +|description \")std::bad_alloc|VK_ERROR_OUT_OF_HOST_MEMORY|[]:] Cannot allocate "
     "memory|"
     "^MemoryError|LLVM ERROR: out of memory|Killed signal terminated program"},
});

// Lines in which GoogleTest, pytest, cargo and go name a test, which may be named after the error that it tests.
constexpr std::string_view kNamesATest =
    R"(^\[ *(RUN|OK|FAILED|PASSED|SKIPPED|-+) *\]| PASSED|^test .* \.\.\. |^ *(=== RUN|--- [A-Z]+:))";

}  // namespace

MessageScanner::MessageScanner() : names_a_test_(Regex::compile(kNamesATest).value()) {
  for (const auto& [cause, pattern] : kRules) rules_.emplace_back(cause, Regex::compile(pattern).value());
}

Evidence MessageScanner::scan(std::string_view output) {
  const std::vector<std::string_view> lines = split(output, '\n');
  for (auto& [cause, matcher] : rules_) {
    for (const std::string_view line : lines) {
      if (matcher.search(line) && !names_a_test_.search(line))
        return {cause, fmt::format("it printed \"{}\"", trim(line).substr(0, kLongestQuote))};
    }
  }
  return {};
}

Evidence refusal_evidence(const Measurement& measurement, const std::vector<Device>& devices) {
  Evidence evidence;
  for (const DeviceUse& use : measurement.devices) {
    if (!use.smallest_refusal) continue;
    const Device& device = devices[use.device];
    evidence = {.cause = Cause::kDeviceOom,
                .text = fmt::format("{} refused it {}", device.name, use.smallest_refusal->amount()),
                .fails_alone = use.smallest_refusal->total > device.capacity()};
    if (!evidence.fails_alone) break;
  }
  return evidence;
}

Evidence oom_kill_evidence(const Exit& exit, bool kernel_killed_for_memory) {
  const bool was_killed = !exit.timed_out && (exit.signal == kSigkill || exit.code == kShellStatusForSigkill);
  if (!was_killed || !kernel_killed_for_memory) return {};
  return {Cause::kHostOom, "it got SIGKILL as the kernel was killing for memory"};
}

}  // namespace testberth::judge
