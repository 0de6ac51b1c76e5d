#pragma once

#include <deque>
#include <map>
#include <set>

#include "attempt/device_account.h"
#include "attempt/site.h"

namespace testberth::attempt {

// An attempt's memory: what it has reserved, what it uses, and the allocations that wait for more. It answers the
// attempt's probes.
class Lease {
 public:
  Lease(Site& site, AttemptId attempt, std::vector<Bytes> reserved);
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease();

  [[nodiscard]] const std::string& ticket() const { return ticket_; }

  void apply(const Grant& grant);
  void apply(const Hold& hold);
  void apply(const Shrink& shrink);

  // Emits what has changed. `resident` is the host memory of the attempt's processes.
  void sample(Bytes resident);
  [[nodiscard]] UseRange range_in(PoolId pool);

  [[nodiscard]] bool is_held() const { return !held_in_.empty(); }
  [[nodiscard]] Seconds held_seconds() const;

  [[nodiscard]] bool heard_from_probe() const { return heard_from_probe_; }
  [[nodiscard]] bool counted_all() const;
  [[nodiscard]] std::vector<DeviceUse> device_use() const;  // the fullest first

 private:
  struct Waiter {
    DeviceId device;
    Bytes size;
    os::Descriptor connection;
    process::Subscription hangup;
  };

  // Only the first is put to the planner. Once it is answered, the others try again.
  struct Line {
    std::deque<Waiter> waiters;
    Bytes used_when_asked = 0;
  };

  void hear(const probe::Question& question, os::Descriptor connection);
  void attach(const probe::DeviceFacts& facts, int connection);
  void request(PoolId pool);
  void abandon(PoolId pool);
  void release_line(PoolId pool, bool let_first_through);
  void set_reserved(PoolId pool, Bytes reserved);
  void apply_limit(PoolId pool);
  Bytes on_devices(PoolId pool);
  [[nodiscard]] Bytes used_in(PoolId pool, Bytes on_devices) const;

  Site& site_;
  AttemptId attempt_;
  std::string ticket_;
  std::vector<Bytes> reserved_;
  std::map<DeviceId, DeviceAccount> accounts_;
  std::map<PoolId, Line> lines_;
  Bytes resident_ = 0;
  Sampled last_sample_;
  std::set<PoolId> held_in_;
  Seconds held_since_ = 0;
  Seconds held_before_ = 0;
  bool heard_from_probe_ = false;
  bool missed_a_device_ = false;
};

}  // namespace testberth::attempt
