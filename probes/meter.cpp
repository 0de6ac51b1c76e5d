#include "probes/meter.h"

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <optional>

#include "probes/runtime.h"
#include "probes/system.h"

namespace testberth::probe {
namespace {

using Slot = Account::Slot;

Token token;  // kept, since the program may change its environment later
Registry<Meter> meters;

// The runner's answers so far. One device has different facts in each API.
struct Alias {
  DeviceFacts facts;
  Placement placement;
  Meter* meter = nullptr;
};
Registry<Alias> aliases;

std::optional<Alias> recall(const DeviceFacts& facts) {
  const Guard guard;
  const Alias* known = aliases.find([&](const Alias& alias) { return alias.facts == facts; });
  return known == nullptr ? std::nullopt : std::optional(*known);
}

// Under the Guard. A newer entry is found first.
void remember(const Alias& alias) {
  if (Alias* entry = aliases.add()) *entry = alias;
}

// False if the runner is gone. Here and below, the program's errno is left as it was.
bool ask(Question question, Answer& answer, std::optional<AccountId>& attached) {
  const int program_errno = errno;
  question.token = token;
  const bool answered = call_runner(question, answer, attached);
  errno = program_errno;
  return answered;
}

bool ask(const Question& question, Answer& answer) {
  std::optional<AccountId> none;
  return ask(question, answer, none);
}

void warn_of_lost_runner() {
  static std::atomic<bool> has_warned = false;
  if (has_warned.exchange(true)) return;
  const int program_errno = errno;
  write_to_errors("testberth: warning: its runner has gone, so this process's GPU memory is not held\n");
  errno = program_errno;
}

// A test is killed a moment after its runner, and until then must not take memory that is another job's.
void await_own_end() {
  using Time = std::chrono::steady_clock::time_point;
  static std::atomic<Time> end = Time();
  Time unset;
  end.compare_exchange_strong(unset, std::chrono::steady_clock::now() + std::chrono::seconds(1));
  const int program_errno = errno;
  std::this_thread::sleep_until(end.load());
  errno = program_errno;
}

Runner greet_anew(Api api) {
  const char* value = std::getenv(kTokenVariable);  // NOLINT(concurrency-mt-unsafe): as the loader just did
  if (value == nullptr) return {};
  {
    const Guard guard;
    if (token.front() == '\0') std::memcpy(token.data(), value, strnlen(value, token.size() - 1));
  }
  Answer answer;
  const bool is_there = ask({.topic = Topic::kLoaded, .facts = {.api = api}}, answer);
  if (!is_there && *value != '\0') warn_of_lost_runner();
  return {is_there, answer.changes_view, answer.placement.enforced > 0};
}

struct Greeting {
  std::atomic<bool> is_done = false;
  Runner runner;
};
std::array<Greeting, kApiCount> greetings;

}  // namespace

// Threads that come at once may each greet it, as the processes of one test do.
Runner greet_runner(Api api) {
  Greeting& greeting = greetings[static_cast<size_t>(api)];
  if (greeting.is_done) return greeting.runner;
  const Runner runner = greet_anew(api);
  const Guard guard;
  if (!greeting.is_done) greeting.runner = runner;
  greeting.is_done = true;
  return greeting.runner;
}

void tell_runner(Api api, Topic topic, std::int64_t number) {
  Answer ignored;
  if (greet_runner(api).is_there) ask({.topic = topic, .size = number, .facts = {.api = api}}, ignored);
}

Placement placement_of(const DeviceFacts& facts) {
  if (!greet_runner(facts.api).changes_view) return {};
  if (const auto known = recall(facts)) return known->placement;
  Answer answer;
  ask({.topic = Topic::kPlace, .facts = facts}, answer);
  const Guard guard;
  remember({facts, answer.placement});
  return answer.placement;
}

Meter* Meter::for_device(const DeviceFacts& facts) {
  if (const auto known = recall(facts); known && known->meter != nullptr) return known->meter;
  Answer answer;
  std::optional<AccountId> id;
  if (!ask({.topic = Topic::kAttach, .facts = facts}, answer, id) || !id) return nullptr;

  const Guard guard;
  Meter* meter = meters.find([&](const Meter& known) { return known.device_ == answer.device; });
  if (meter == nullptr) {
    Account* account = map_account(*id);
    meter = account == nullptr ? nullptr : meters.add();
    if (meter == nullptr) return nullptr;
    meter->device_ = answer.device;
    meter->placement_ = answer.placement;
    meter->account_id_ = *id;
    meter->account_ = account;
  }
  std::int64_t& allowance = meter->allowances_[static_cast<size_t>(facts.api)];
  if (allowance == 0) allowance = answer.driver_allowance;  // another thread may have claimed by it already
  remember({facts, answer.placement, meter});
  return meter;
}

void Meter::start_over() {
  ++generation_;
  meters.for_each([](Meter& meter) {
    meter.slot_ = nullptr;
    meter.last_allocator_ = std::thread::id();
    CallStacks::give_up();
  });
}

Slot& Meter::take_slot() {
  const Guard guard;
  for (size_t i = 0; slot_ == nullptr && i < account_->slots.size(); ++i) {
    if (!try_slot(*account_, account_id_, i)) continue;
    Account::raise(account_->slots_used, static_cast<std::int64_t>(i) + 1);
    slot_ = &account_->slots[i];
  }
  if (slot_ == nullptr) {
    ++account_->uncounted;
    slot_ = &spare_slot_;
  }
  return *slot_;
}

void Meter::claim(std::int64_t size) {
  Slot& own = slot();
  for (Answer answer; !answer.ignore_limit;) {
    // Claiming comes before looking at the limit, and the runner lowers the limit before it looks at the claims.
    own.claimed += size;
    if (size == 0 || fits(0)) return;
    own.claimed -= size;
    if (ask({.topic = Topic::kGrow, .device = device_, .size = size}, answer)) continue;
    await_own_end();
    warn_of_lost_runner();
    break;
  }
  own.claimed += size;
}

bool Meter::claim_within_enforced(std::int64_t size) {
  const auto is_within = [&] { return claimed_by_attempt() + size <= placement_.enforced; };
  if (placement_.enforced > 0 && !is_within()) {
    const Slot& own = slot();
    const Guard guard;
    sweep_slots(*account_, account_id_, &own);  // what is in the way may belong to a process that has died
    if (!is_within()) return false;
  }
  claim(size);
  return true;
}

void Meter::allocated(std::int64_t claimed, std::int64_t taken) {
  Slot& own = slot();
  if (taken != claimed) own.claimed += taken - claimed;
  own.allocated += taken;
  ++account_->allocations;
  note_allocator();
  raise_allocated_peaks();
}

Ticket Meter::list_large(std::int64_t size) {
  const Slot& own = slot();
  if (&own == &spare_slot_) return 0;
  return LargeAllocationList(*account_).add(size, &own - account_->slots.data(), stacks_.here(account_->large));
}

void Meter::resize(std::int64_t change) {
  if (change == 0) return;
  Slot& own = slot();
  own.claimed += change;
  own.allocated += change;
  raise_allocated_peaks();
}

void Meter::change_managed(std::int64_t change) {
  slot().managed += change;
  raise_peak(&Account::peak_managed, &Slot::managed);
}

void Meter::failed(std::int64_t size, bool was_refused) {
  freed(size);
  if (was_refused) refused(size);
}

void Meter::refused(std::int64_t size) const {
  Answer ignored;
  ask({.topic = Topic::kRefused, .device = device_, .size = size}, ignored);
}

void Meter::recovered(std::int64_t size) const {
  Answer ignored;
  ask({.topic = Topic::kRecovered, .device = device_, .size = size}, ignored);
}

std::int64_t Meter::nanoseconds_now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void Meter::opened(Api api, DriverShare share) {
  ++slot().open_devices;
  if (!share.measured) ++account_->unmeasured_devices;
  change_share({}, share);
  freed(allowance(api));
}

void Meter::change_share(DriverShare from, DriverShare to) {
  Slot& own = slot();
  own.claimed += to.bytes - from.bytes;
  own.driver += to.bytes - from.bytes;
  own.measured += (to.measured ? to.bytes : 0) - (from.measured ? from.bytes : 0);
  raise_peak(&Account::peak_measured, &Slot::measured);
  raise_peak(&Account::peak_driver, &Slot::driver);
}

void Meter::closed(DriverShare share) {
  change_share(share, {});
  --slot().open_devices;
}

void Meter::note_allocator() {
  const std::thread::id self = std::this_thread::get_id();
  if (last_allocator_.load() == self) return;
  last_allocator_ = self;
  ++account_->allocators;
}

void Meter::raise_allocated_peaks() {
  Account::raise(account_->recent_peak, allocated_by_attempt());
  raise_peak(&Account::peak, &Slot::allocated);
}

void Meter::raise_peak(Account::Counter Account::*peak, Account::Counter Slot::*counter) {
  Slot& own = slot();
  const std::int64_t total = account_->total(counter);
  if (total <= account_->*peak) return;
  if (account_->slots_used > 1 && total != own.*counter) {
    // The others may have died a moment ago. Only a new peak shared with them is worth a system call to find out.
    const Guard guard;
    sweep_slots(*account_, account_id_, &own);
  }
  Account::raise(account_->*peak, std::min(total, account_->total(counter)));
}

}  // namespace testberth::probe
