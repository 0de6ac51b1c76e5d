#pragma once

#include <sys/types.h>

#include <algorithm>
#include <map>
#include <optional>
#include <vector>

#include "base/units.h"

namespace testberth::process {

// Watches how much CPU some processes get, and how long they wait for one.
class CpuSampler {
 public:
  // `age` is the time since they started. It looks only now and then, unless it is told to.
  void sample(Seconds age, const std::vector<pid_t>& processes, bool is_due = false);

  // The cores that they kept busy or waited for, between the last two looks.
  [[nodiscard]] double demand() const { return demand_; }

  // Between those looks, they neither computed to speak of nor wrote anything.
  [[nodiscard]] bool is_idle() const { return is_idle_; }

  // The part of their time so far for which a thread could have run and had no CPU. None if the kernel does not tell.
  [[nodiscard]] std::optional<double> waiting_part() const {
    return waited_by_thread_.empty() ? std::nullopt : std::optional(std::min(waited_ / age_, 1.0));
  }

 private:
  Seconds age_ = 0;
  Seconds computed_ = 0;
  Seconds waited_ = 0;
  double demand_ = 1;
  std::int64_t written_ = 0;
  bool is_idle_ = false;
  std::map<pid_t, Seconds> waited_by_thread_;
};

}  // namespace testberth::process
