#pragma once

#include <optional>
#include <string>

#include "platform/descriptor.h"
#include "platform/environment.h"

namespace testberth::platform {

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
  Jobserver(Descriptor from, Descriptor to) : from_(std::move(from)), to_(std::move(to)) {}

  Descriptor from_;
  Descriptor to_;
  std::string tokens_;
};

}  // namespace testberth::platform
