#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>

#include "model/event.h"

namespace testberth::devices {

// Less than this is a display's or the driver's own coming and going. A CUDA context alone takes over 100 MiB.
constexpr Bytes kNoise = 32 * kMiB;

// An attempt, as the watch over one device needs to know it.
struct Occupant {
  bool may_be_here = false;  // it can see the device
  Bytes expected = 0;        // what it has reserved there
  bool is_new = false;       // what it takes of a GPU is not known
  UseRange probed;
  Bytes allowance = 0;     // the part of `probed.high` that only stands for the driver's share
  bool is_probed = false;  // a probe counts all that it takes
  bool has_ended = false;  // its last process was gone before the reading was asked for

  [[nodiscard]] bool is_expected() const { return may_be_here && (expected > 0 || is_new); }
};
using Occupants = std::map<AttemptId, Occupant>;

// Whose a process id is, as far as our /proc shows.
struct Owner {
  bool exists = false;
  std::optional<AttemptId> attempt;
  bool is_ancestor = false;  // of ours. A sandbox shows as one such process, with the memory of all that is in it
};
using FindOwner = std::function<Owner(std::int64_t pid)>;

// Leaves those of `attempts` that pass, or all if none does.
void prefer(std::vector<AttemptId>& attempts, auto passes) {
  if (std::ranges::any_of(attempts, passes)) std::erase_if(attempts, std::not_fn(passes));
}

}  // namespace testberth::devices
