#include "platform/lease_files.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace testberth::platform {
namespace {

std::int64_t microseconds_now() {
  return static_cast<std::int64_t>(monotonic_now() * 1e6);
}

}  // namespace

std::string entry_name(LeaseStore::RunNumber run) {
  return fmt::format("{}.run", run);
}

std::optional<LeaseStore::RunNumber> run_named(std::string_view name) {
  const auto number = parse_integer(name.substr(0, name.find('.')));
  return number >= 0 && name == entry_name(*number) ? number : std::nullopt;
}

bool LeaseFiles::try_lock() {
  const Microseconds now = microseconds_now();
  if (lock_at(now)) {
    locked_at_ = now;
    blocked_since_.reset();
    return true;
  }
  blocked_since_ = blocked_since_.value_or(now);
  return now >= *blocked_since_ + 4 * kLockLasts;
}

// Longer with each try, and different for each run, so that two which met do not meet again.
Seconds LeaseFiles::pause_before_next_try() const {
  const Microseconds now = microseconds_now();
  const Microseconds pause = std::clamp<Microseconds>(now - blocked_since_.value_or(now), 50, 3000);
  const Microseconds chosen = pause / 2 + (own_number() + now) % pause;
  return static_cast<Seconds>(chosen) / 1e6;
}

bool LeaseFiles::unlock() {
  const Microseconds began = std::exchange(locked_at_, 0);
  if (began > 0) unlock_at(began);
  return began > 0 && microseconds_now() < began + kLockLasts;
}

}  // namespace testberth::platform
