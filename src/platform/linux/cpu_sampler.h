#pragma once

#include <sys/types.h>

#include <algorithm>
#include <map>
#include <optional>
#include <vector>

#include "platform/process_tree.h"

namespace testberth::platform {

// Watches how much CPU some processes get, and how long they wait for one.
class CpuSampler {
 public:
  // `age` is the time since they started. It looks only now and then, unless it is told to.
  void sample(Seconds age, const std::vector<pid_t>& processes, bool is_due = false);

  [[nodiscard]] CpuUse use() const {
    return {demand_, is_idle_, waited_by_thread_.empty() ? std::nullopt : std::optional(std::min(waited_ / age_, 1.0))};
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

}  // namespace testberth::platform
