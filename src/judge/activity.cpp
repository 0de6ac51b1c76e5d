#include "judge/activity.h"

#include <algorithm>
#include <array>

namespace testberth::judge {
namespace {

// Calls that wait for a GPU, and the kernel's own waits for one. Many drivers spin in them.
constexpr auto kGpuWaits = std::to_array<std::string_view>(
    {"WaitForFences", "QueueWaitIdle", "DeviceWaitIdle", "WaitSemaphores", "StreamSynchronize", "CtxSynchronize",
     "DeviceSynchronize", "EventSynchronize", "HostSynchronize", "clFinish", "clWaitForEvents", "cuMemcpy",
     "cudaMemcpy", "hipMemcpy", "hsa_signal_wait", "dma_fence_", "drm_syncobj_", "kfd_wait_on_events",
     "i915_request_wait"});

}  // namespace

Activity activity_of(std::optional<double> load, bool is_in_probed_wait, std::string_view stacks) {
  const auto is_there = [&](std::string_view call) { return stacks.find(call) != std::string_view::npos; };
  if (is_in_probed_wait || std::ranges::any_of(kGpuWaits, is_there)) return Activity::kWaitingOnGpu;
  if (!load) return Activity::kOther;
  return load > 0.1 ? Activity::kComputing : Activity::kAsleep;
}

}  // namespace testberth::judge
