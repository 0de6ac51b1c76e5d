#include "devices/driver_helper.h"

#include "devices/helper_protocol.h"

namespace testberth::devices {

std::string title_of(Gauge back_end) {
  if (back_end == Gauge::kNvml) return "NVML";
  return fmt::format("the {} driver", is_probe(back_end) ? api_of(back_end).title : "DRM");
}

DriverHelper::DriverHelper(Gauge back_end, const HelperFiles& files, const Environment& environment)
    : back_end_(back_end),
      patience_(back_end == Gauge::kNvml ? kFirstPatience : kPatience),
      process_(platform::HelperProcess::start(
          {{files.helper, std::string(name_of(back_end)), files.probe_library}, assignments_of(environment)})) {}

const platform::Descriptor& DriverHelper::channel() const {
  static const platform::Descriptor kNone;
  return process_ ? (*process_)->channel() : kNone;
}

Result<> DriverHelper::await() {
  if (!process_) return tl::unexpected(process_.error());
  if ((*process_)->answers_within(patience_ - waited_.seconds())) return {};
  const bool is_waking = back_end_ == Gauge::kNvml && !is_asked_;
  return fail("{} did not answer within {}{}", title_of(back_end_), format_duration(patience_),
              is_waking ? " (nvidia-persistenced keeps the cards awake)" : "");
}

Result<Listing> DriverHelper::listing() {
  TRY(await());
  auto listed = decode_listing(receive_text(channel()).value_or(""));
  if (!listed) return fail("{} crashed when asked about its devices", title_of(back_end_));
  device_count_ = listed->devices.size();
  return std::move(*listed);
}

void DriverHelper::ask(const std::vector<std::int64_t>& ours) {
  is_asked_ = true;
  patience_ = kPatience;
  waited_ = {};
  send_pids(channel(), ours);
}

Result<std::vector<Reading>> DriverHelper::answer() {
  TRY(await());
  is_asked_ = false;
  auto readings = receive_readings(channel(), device_count_);
  if (!readings) return fail("{} crashed when asked how full its devices are", title_of(back_end_));
  return std::move(*readings);
}

}  // namespace testberth::devices
