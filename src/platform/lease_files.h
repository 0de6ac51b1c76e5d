// What the lease stores of all systems have in common: a file for each run, and a reserve lock that lapses.
#pragma once

#include <optional>

#include "platform/clock.h"
#include "platform/lease_store.h"

namespace testberth::platform {

// These bound what a folder full of rubbish can cost.
constexpr size_t kMostRuns = 2048;
constexpr Bytes kLargestEntry = kMiB;

std::string entry_name(LeaseStore::RunNumber run);
std::optional<LeaseStore::RunNumber> run_named(std::string_view name);

class LeaseFiles : public LeaseStore {
 public:
  [[nodiscard]] Seconds now() const final { return monotonic_now(); }
  [[nodiscard]] bool try_lock() final;
  [[nodiscard]] Seconds pause_before_next_try() const final;
  bool unlock() final;

 protected:
  using Microseconds = std::int64_t;
  static constexpr Microseconds kLockLasts = 250'000;

 private:
  // False if another run has a lock that it took less than kLockLasts before.
  virtual bool lock_at(Microseconds now) = 0;
  virtual void unlock_at(Microseconds began) = 0;

  Microseconds locked_at_ = 0;  // 0 without the reserve lock
  std::optional<Microseconds> blocked_since_;
};

}  // namespace testberth::platform
