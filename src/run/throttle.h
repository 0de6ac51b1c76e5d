#pragma once

#include <optional>
#include <string>

#include "base/environment.h"
#include "base/units.h"
#include "os/descriptor.h"

namespace testberth::run {

// A client of GNU make's jobserver. Each running test but the first needs one of its tokens.
class Jobserver {
 public:
  // None if MAKEFLAGS names no jobserver that is open to us.
  static std::optional<Jobserver> join(const Environment& environment);

  Jobserver(Jobserver&&) = default;
  Jobserver& operator=(Jobserver&&) = default;
  ~Jobserver() { hold(0); }

  // Gives back or takes tokens toward `count`, without waiting. Returns how many it then has.
  int hold(int count);

 private:
  Jobserver(os::Descriptor from, os::Descriptor to) : from_(std::move(from)), to_(std::move(to)) {}

  os::Descriptor from_;
  os::Descriptor to_;
  std::string tokens_;
};

// How many tests may run at once, as far as make and --test-load are concerned.
class Throttle {
 public:
  Throttle(std::optional<Jobserver> jobserver, int most_load)
      : jobserver_(std::move(jobserver)), most_load_(most_load) {}

  // Takes or gives back tokens toward `wanted`.
  int allow(Seconds now, int running, int wanted);

 private:
  std::optional<Jobserver> jobserver_;
  int most_load_;  // 0: any
  int by_load_ = 0;
  Seconds next_load_check_ = 0;
};

}  // namespace testberth::run
