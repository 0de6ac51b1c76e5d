#include "attempt/watched_use.h"

#include <algorithm>

namespace testberth::attempt {
namespace {

// More than this beside a probe's figure is not its driver's share, but another API's memory.
constexpr Bytes kLargestDriverShare = 256 * kMiB;

}  // namespace

void WatchedUse::take(DeviceId device, const devices::Charge& charge, Gauge gauge) {
  entries_[device] = {charge, charge.by_total ? Gauge::kDeviceTotal : gauge};
}

void WatchedUse::complete(Measurement& measured) const {
  for (const auto& [device, entry] : entries_) {
    const devices::Charge& charge = entry.charge;
    if (charge.is_doubtful) measured.doubtful_on = device;
    measured.gpu_known &= !charge.is_unclear;
    if (charge.peak == 0 || charge.is_unclear) continue;
    const auto probed = std::ranges::find(measured.devices, device, &DeviceUse::device);
    if (probed == measured.devices.end()) {
      measured.devices.push_back({.device = device, .peak = charge.peak, .gauge = entry.gauge});
    } else if (charge.peak > probed->peak + probed->overhead.value_or(0) + kLargestDriverShare) {
      *probed = {device, charge.peak, std::nullopt, probed->smallest_refusal, entry.gauge};
    } else if (!probed->overhead && !charge.by_total && charge.peak > probed->peak) {
      probed->overhead = charge.peak - probed->peak;
    }
  }
}

}  // namespace testberth::attempt
