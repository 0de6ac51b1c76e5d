#pragma once

#include <optional>
#include <string>

#include "base/units.h"
#include "platform/jobserver.h"

namespace testberth::run {

// How many tests may run at once, as far as make and --test-load are concerned.
class Throttle {
 public:
  Throttle(std::optional<platform::Jobserver> jobserver, int most_load)
      : jobserver_(std::move(jobserver)), most_load_(most_load) {}

  // Takes or gives back tokens toward `wanted`.
  int allow(Seconds now, int running, int wanted);

  // Why --test-load lets no test start, or nothing.
  [[nodiscard]] std::string why_none_may_start() const;

 private:
  std::optional<platform::Jobserver> jobserver_;
  int most_load_;  // 0: any
  int by_load_ = 0;
  double load_ = 0;
  Seconds next_load_check_ = 0;
};

}  // namespace testberth::run
