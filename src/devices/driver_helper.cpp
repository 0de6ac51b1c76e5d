#include "devices/driver_helper.h"

#include <algorithm>
#include <csignal>

#include "devices/helper_protocol.h"
#include "os/message.h"
#include "os/spawn.h"

namespace testberth::devices {

std::string title_of(Gauge back_end) {
  if (back_end == Gauge::kNvml) return "NVML";
  return fmt::format("the {} driver", is_probe(back_end) ? api_of(back_end).title : "DRM");
}

DriverHelper::DriverHelper(Gauge back_end, const HelperFiles& files, const Environment& environment)
    : back_end_(back_end), patience_(back_end == Gauge::kNvml ? kFirstPatience : kPatience) {
  auto channel = os::make_socket_pair();
  if (!channel) {
    helper_ = tl::unexpected(channel.error());
    return;
  }
  helper_ = os::spawn(
      files.helper, {{files.helper, std::string(name_of(back_end)), files.probe_library}, assignments_of(environment)},
      {channel->theirs.get(), -1, -1});
  channel_ = std::move(channel->ours);
}

DriverHelper::~DriverHelper() {
  if (!helper_) return;
  kill(*helper_, SIGKILL);
  // Its socket closes as it dies. One that is stuck in the driver is not waited for.
  shutdown(fd(), SHUT_WR);
  if (os::is_ready(fd(), POLLRDHUP, 1000)) os::reap(*helper_);
}

int DriverHelper::milliseconds_left() const {
  return static_cast<int>(1000 * std::max(patience_ - waited_.seconds(), 0.0));
}

Result<> DriverHelper::await() {
  TRY(Result<pid_t>(helper_));
  if (os::is_ready(fd(), POLLIN, milliseconds_left())) return {};
  const bool is_waking = back_end_ == Gauge::kNvml && !is_asked_;
  return fail("{} did not answer within {}{}", title_of(back_end_), format_duration(patience_),
              is_waking ? " (nvidia-persistenced keeps the cards awake)" : "");
}

Result<Listing> DriverHelper::listing() {
  TRY(await());
  auto listed = decode_listing(receive_text(fd()).value_or(""));
  if (!listed) return fail("{} crashed when asked about its devices", title_of(back_end_));
  device_count_ = listed->devices.size();
  return std::move(*listed);
}

void DriverHelper::ask(const std::vector<std::int64_t>& ours) {
  is_asked_ = true;
  patience_ = kPatience;
  waited_ = {};
  send_pids(fd(), ours);
}

Result<std::vector<Reading>> DriverHelper::answer() {
  TRY(await());
  is_asked_ = false;
  auto readings = receive_readings(fd(), device_count_);
  if (!readings) return fail("{} crashed when asked how full its devices are", title_of(back_end_));
  return std::move(*readings);
}

}  // namespace testberth::devices
