// The part that all probes share: counting one process's memory on one device, and waiting for room.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <thread>

#include "probes/account.h"
#include "probes/call_stacks.h"
#include "probes/large_allocation_list.h"
#include "probes/protocol.h"
#include "probes/slot_locks.h"

namespace testberth::probe {

struct Runner {
  bool is_there = false;  // otherwise the probe has nothing to do
  bool changes_view = false;
  bool enforces = false;
};

// Tells the runner, once, that this API's probe is loaded.
Runner greet_runner(Api api);

// Returns when the runner has heard it. The runner may end the process instead.
void tell_runner(Api api, Topic topic, std::int64_t number);

// Asks the runner, once for each device.
Placement placement_of(const DeviceFacts& facts);

constexpr std::int64_t bounded_size(std::uint64_t size) {
  return static_cast<std::int64_t>(std::min<std::uint64_t>(size, kLargestSize));
}

// What the driver takes for one logical device, beyond the allocations.
struct DriverShare {
  std::int64_t bytes = 0;
  bool measured = false;
};

class Meter {
 public:
  // Null if the runner is gone. A meter lasts as long as the process.
  static Meter* for_device(const DeviceFacts& facts);

  // In the child of a fork, which inherits none of its parent's memory.
  static void start_over();
  static std::uint64_t generation() { return generation_; }  // how often that has happened

  // Before an allocation: waits until `size` more is within the reservation. It makes no system call if it is.
  void claim(std::int64_t size);

  // The same, unless that would pass an enforced limit.
  [[nodiscard]] bool claim_within_enforced(std::int64_t size);
  // After it: whether it succeeded or not, and whether for want of device memory.
  void allocated(std::int64_t size) { allocated(size, size); }
  void allocated(std::int64_t claimed, std::int64_t taken);
  void failed(std::int64_t size, bool was_refused);
  void refused(std::int64_t size) const;  // with nothing claimed
  void recovered(std::int64_t size) const;
  void sized_by_free_memory() { account_->sized_by_free_memory = 1; }

  // Lists a large allocation with its caller. Without the Guard, before allocated(), and before freeing().
  [[nodiscard]] Ticket list(std::int64_t size) { return size < kLargeAllocation ? 0 : list_large(size); }
  void unlist(Ticket ticket) {
    if (ticket != 0) LargeAllocationList(*account_).note_free(ticket);
  }

  // For memory that came or went with no claim.
  void resize(std::int64_t change);
  void change_managed(std::int64_t change);

  // Before and after memory is given back, so that the true figure is always between `allocated` and `claimed`.
  void freeing(std::int64_t size) { slot().allocated -= size; }
  void freed(std::int64_t size) { slot().claimed -= size; }

  // A logical device is created with claim(allowance()), then opened() or failed().
  [[nodiscard]] std::int64_t allowance(Api api) const { return allowances_[static_cast<size_t>(api)]; }
  void opened(Api api, DriverShare share);
  void change_share(DriverShare from, DriverShare to);
  void closed(DriverShare share);

  // Around a call that waits for the GPU.
  auto timed(auto wait) {
    const std::int64_t began = account_->last_wait_began = nanoseconds_now();
    Account::Slot& own = slot();
    if (own.waits == 0) own.waiting_since = began;
    ++own.waits;
    const auto result = wait();
    const std::int64_t ended = nanoseconds_now();
    const std::int64_t since = own.waiting_since;
    if (--own.waits == 0) account_->waited += ended - since;
    Account::raise(account_->longest_wait, ended - began);
    return result;
  }

  [[nodiscard]] const Placement& placement() const { return placement_; }
  [[nodiscard]] std::int64_t claimed_by_attempt() const { return account_->total(&Account::Slot::claimed); }
  [[nodiscard]] std::int64_t held_by_attempt() const {
    return claimed_by_attempt() + account_->total(&Account::Slot::managed) + account_->unseen;
  }
  [[nodiscard]] std::int64_t allocated_by_attempt() const { return account_->total(&Account::Slot::allocated); }
  [[nodiscard]] bool fits(std::int64_t size) const { return claimed_by_attempt() + size <= account_->limit; }

  // How much of the driver's figure for this process is accounted for, allocations under way included.
  [[nodiscard]] std::int64_t explained() { return slot().claimed - slot().driver + slot().measured; }

 private:
  Account::Slot& slot() {
    Account::Slot* own = slot_;
    return own != nullptr ? *own : take_slot();
  }
  Account::Slot& take_slot();
  static std::int64_t nanoseconds_now();
  Ticket list_large(std::int64_t size);
  void note_allocator();
  void raise_allocated_peaks();
  void raise_peak(Account::Counter Account::*peak, Account::Counter Account::Slot::*counter);

  static inline std::uint64_t generation_ = 0;
  std::uint64_t device_ = 0;
  Placement placement_;
  std::array<std::int64_t, kApiCount> allowances_{};
  AccountId account_id_{};
  Account* account_ = nullptr;
  std::atomic<Account::Slot*> slot_ = nullptr;
  std::atomic<std::thread::id> last_allocator_;
  Account::Slot spare_slot_;  // counts for nothing
  CallStacks stacks_;
};

}  // namespace testberth::probe
