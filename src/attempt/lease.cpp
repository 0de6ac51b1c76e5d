#include "attempt/lease.h"

#include <algorithm>

#include "os/message.h"

namespace testberth::attempt {
namespace {

// Resident memory jitters, and each sample is a line in the journal.
bool differs(const Sampled& was, const Sampled& is) {
  const Bytes host = in_pool(was.used, kHost);
  if (was.has_gpu_open != is.has_gpu_open || std::abs(is.used[kHost] - host) > std::max(kMiB, host / 64)) return true;
  for (PoolId pool = kHost + 1; pool < is.used.size(); ++pool) {
    if (is.used[pool] != in_pool(was.used, pool)) return true;
  }
  return false;
}

}  // namespace

Lease::Lease(Site& site, AttemptId attempt, std::vector<Bytes> reserved)
    : site_(site),
      attempt_(attempt),
      ticket_(site.probe_server.issue_ticket([this](const probe::Question& question, os::Descriptor connection) {
        hear(question, std::move(connection));
      })),
      reserved_(std::move(reserved)) {}

Lease::~Lease() {
  site_.probe_server.revoke(ticket_);
}

void Lease::hear(const probe::Question& question, os::Descriptor connection) {
  heard_from_probe_ = true;
  if (question.topic == probe::Topic::kAttach) return attach(question.facts, connection.get());
  const auto account = accounts_.find(question.device);
  if (question.topic == probe::Topic::kGrow && account != accounts_.end()) {
    const PoolId pool = account->second.pool();
    auto hangup = site_.loop.when_readable(connection.get(), [this, pool] { abandon(pool); });
    lines_[pool].waiters.push_back({question.device, question.size, std::move(connection), std::move(hangup)});
    if (lines_[pool].waiters.size() == 1) request(pool);
    return;
  }
  if (question.topic == probe::Topic::kRefused && account != accounts_.end())
    account->second.note_refusal(question.size);
  os::send_message(connection.get(), probe::Answer{});
}

void Lease::attach(const probe::DeviceFacts& facts, int connection) {
  const DeviceId device = site_.run.device_for(facts);
  const bool on_host = site_.run.devices()[device].shares_host_memory;
  if (!accounts_.contains(device)) {
    auto account = DeviceAccount::create(device, on_host ? kHost : device);
    if (!account) {
      missed_a_device_ = true;
      return site_.run.warn_once("probe", account.error().message + "; GPU memory is not measured");
    }
    apply_limit(accounts_.emplace(device, std::move(*account)).first->second.pool());
  }
  // On the host, the driver's own memory is in the processes' resident size already.
  const probe::Answer answer{.device = device, .driver_allowance = on_host ? 0 : kDriverAllowance};
  os::send_message(connection, answer, accounts_.at(device).fd());
}

void Lease::request(PoolId pool) {
  apply_limit(pool);  // to nothing, so that `used` cannot grow and the planner may take back the unused rest
  Line& line = lines_.at(pool);
  const Waiter& first = line.waiters.front();
  line.used_when_asked = on_devices(pool);
  site_.run.emit(Requested{
      .attempt = attempt_,
      .pool = pool,
      .used = used_in(pool, line.used_when_asked),
      .wanted = used_in(pool, line.used_when_asked + first.size),
      .can_never_fit = accounts_.at(first.device).measured_with(first.size) > site_.run.devices()[pool].bytes});
}

// A waiting process has died. Those that are left will ask again.
void Lease::abandon(PoolId pool) {
  site_.run.emit(RequestDropped{attempt_, pool});
  release_line(pool, false);
}

void Lease::release_line(PoolId pool, bool let_first_through) {
  const auto line = lines_.extract(pool);
  apply_limit(pool);
  if (held_in_.erase(pool) > 0 && !is_held()) held_before_ += site_.loop.now() - held_since_;
  if (!line) return;
  for (const Waiter& waiter : line.mapped().waiters) {
    os::send_message(waiter.connection.get(), probe::Answer{.ignore_limit = std::exchange(let_first_through, false)});
  }
}

void Lease::apply(const Grant& grant) {
  set_in_pool(reserved_, grant.pool, grant.reserved);
  release_line(grant.pool, grant.let_through);
}

void Lease::apply(const Hold& hold) {
  set_reserved(hold.pool, hold.reserved);
  if (!is_held()) held_since_ = site_.loop.now();
  held_in_.insert(hold.pool);
}

void Lease::apply(const Shrink& shrink) {
  set_reserved(shrink.pool, shrink.reserved);
}

void Lease::set_reserved(PoolId pool, Bytes reserved) {
  set_in_pool(reserved_, pool, reserved);
  apply_limit(pool);
}

void Lease::apply_limit(PoolId pool) {
  for (auto& [device, account] : accounts_) {
    if (account.pool() == pool) account.set_limit(lines_.contains(pool) ? 0 : in_pool(reserved_, pool));
  }
}

Bytes Lease::on_devices(PoolId pool) {
  Bytes total = 0;
  for (auto& [device, account] : accounts_) {
    if (account.pool() == pool) total += account.used(in_pool(reserved_, pool));
  }
  return total;
}

// A software device's memory is resident as far as it has been touched, so it is counted once by taking the larger.
Bytes Lease::used_in(PoolId pool, Bytes on_devices) const {
  return pool == kHost ? std::max(resident_, on_devices) : on_devices;
}

void Lease::sample(Bytes resident) {
  resident_ = resident;
  Sampled now{.attempt = attempt_};
  for (PoolId pool = 0; pool < site_.run.devices().size(); ++pool) now.used.push_back(used_in(pool, on_devices(pool)));
  now.has_gpu_open = std::ranges::any_of(accounts_, [](const auto& entry) { return entry.second.is_open(); });
  if (differs(last_sample_, now)) site_.run.emit(last_sample_ = now);

  // Another of its threads or processes may have freed memory. One request at a time, as answers may come between.
  for (const auto& [pool, line] : lines_) {
    if (on_devices(pool) != line.used_when_asked) return request(pool);
  }
}

UseRange Lease::range_in(PoolId pool) {
  if (pool == kHost) return {resident_, resident_};
  const auto account = accounts_.find(pool);
  return account == accounts_.end() ? UseRange() : account->second.range();
}

Seconds Lease::held_seconds() const {
  return held_before_ + (is_held() ? site_.loop.now() - held_since_ : 0);
}

bool Lease::counted_all() const {
  return !missed_a_device_ &&
         std::ranges::all_of(accounts_, [](const auto& entry) { return entry.second.is_complete(); });
}

std::vector<DeviceUse> Lease::device_use() const {
  std::vector<DeviceUse> use;
  for (const auto& [device, account] : accounts_) use.push_back(account.result());
  std::ranges::stable_sort(use, std::greater(), &DeviceUse::peak);
  return use;
}

}  // namespace testberth::attempt
