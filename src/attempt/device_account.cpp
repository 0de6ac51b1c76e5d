#include "attempt/device_account.h"

#include <sys/mman.h>

#include <algorithm>

#include "os/clock.h"
#include "os/files.h"

namespace testberth::attempt {
namespace {

std::optional<Refusal> smaller_of(const std::optional<Refusal>& one, const std::optional<Refusal>& other) {
  return !one || (other && other->total < one->total) ? other : one;
}

}  // namespace

Result<DeviceAccount> DeviceAccount::create(DeviceId device, PoolId pool, Gauge gauge) {
  os::Descriptor file(memfd_create("testberth-account", MFD_CLOEXEC));
  void* memory = file && ftruncate(file.get(), sizeof(probe::Account)) == 0
                     ? mmap(nullptr, sizeof(probe::Account), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0)
                     : MAP_FAILED;
  if (memory == MAP_FAILED) return fail("cannot share memory with the probe: {}", os::error_text());
  return DeviceAccount(device, pool, gauge, std::move(file), static_cast<probe::Account*>(memory));
}

void DeviceAccount::Unmap::operator()(probe::Account* account) const {
  munmap(account, sizeof(probe::Account));
}

Bytes DeviceAccount::used(Bytes reserved) {
  account_->sweep(fd());
  const Bytes held = account_->total(&Slot::allocated) + account_->total(&Slot::driver);
  return last_used_ = std::max(held, std::min(account_->total(&Slot::claimed), reserved));
}

UseRange DeviceAccount::range() {
  const Bytes high = std::max(last_used_, account_->total(&Slot::claimed));
  account_->sweep(fd());
  return {measured_with(0), high};
}

Bytes DeviceAccount::measured_with(Bytes size) const {
  return account_->total(&Slot::allocated) + account_->total(&Slot::measured) + size;
}

bool DeviceAccount::note_wait() {
  if (account_->total(&Slot::waits) <= 0) return false;
  probe::Account::raise(account_->longest_wait,
                        static_cast<std::int64_t>(os::monotonic_now() * 1e9) - account_->last_wait_began);
  return true;
}

void DeviceAccount::note_api(Gauge gauge) {
  if (api_of(gauge).largest_share > api_of(gauge_).largest_share) gauge_ = gauge;
}

void DeviceAccount::note_refusal(Bytes size) {
  account_->sweep(fd());
  smallest_refusal_ = smaller_of(smallest_refusal_, last_refusal_);
  last_refusal_ = {size, measured_with(size)};
}

void DeviceAccount::withdraw_refusal(Bytes size) {
  if (last_refusal_ && last_refusal_->size == size) last_refusal_.reset();
}

DeviceUse DeviceAccount::result() const {
  const bool overhead_is_known = account_->unmeasured_devices == 0;
  return {.device = device_,
          .peak = account_->peak,
          .overhead = overhead_is_known ? std::optional<Bytes>(account_->peak_measured) : std::nullopt,
          .smallest_refusal = smaller_of(smallest_refusal_, last_refusal_),
          .gauge = gauge_,
          .allowance = account_->peak_driver,
          .managed = account_->peak_managed,
          .allocations = account_->allocations,
          .sized_by_free_memory = account_->sized_by_free_memory != 0};
}

}  // namespace testberth::attempt
