#include "run/throttle.h"

#include <cmath>

#include "platform/this_process.h"

namespace testberth::run {
int Throttle::allow(Seconds now, int running, int wanted) {
  // The load average lags, so what it leaves spare is handed out only once a second.
  if (const auto load = most_load_ > 0 && now >= next_load_check_ ? platform::load_average() : std::nullopt) {
    load_ = *load;
    by_load_ = running + std::max(0, most_load_ - static_cast<int>(std::ceil(*load)));
    next_load_check_ = now + 1;
  }
  const int most = most_load_ > 0 ? by_load_ : std::numeric_limits<int>::max();
  return jobserver_ ? std::min(most, 1 + jobserver_->hold(std::max(std::min(wanted, most), running) - 1)) : most;
}

std::string Throttle::why_none_may_start() const {
  if (most_load_ == 0 || by_load_ > 0 || load_ == 0) return "";
  return fmt::format("no test starts while the machine's load is {:.1f}, since one more would pass the test load of {}",
                     load_, most_load_);
}

}  // namespace testberth::run
