#include "judge/evidence.h"

#include "core/text.h"

namespace testberth::judge {
namespace {

constexpr int kSigkill = 9;
constexpr int kShellStatusForSigkill = 128 + kSigkill;

}  // namespace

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
