// Reading a thread's own stack. All here takes a lock of the dynamic loader's, so none of it is done under the Guard.
// It is the lock that an exception may take, and not the one that is held while a library's constructors run.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "probes/large_allocations.h"

namespace testberth::probe {

// The return addresses on a stack, the innermost first, and where each lies.
struct Walk {
  const void* anchor = nullptr;
  size_t depth = 0;
  bool can_be_recognised = true;  // otherwise `places` is not known
  std::array<std::uintptr_t, kStackDepth> returns{};
  std::array<const std::uintptr_t*, kStackDepth> places{};

  // Whether the stack above this anchor is still that one. A place is read only once the frame below it has matched.
  [[nodiscard]] bool is_repeated_at(const void* present_anchor) const {
    if (present_anchor != anchor) return false;
    for (size_t i = 0; i < depth; ++i) {
      if (*places[i] != returns[i]) return false;
    }
    return true;
  }
};

// From the caller of the function whose frame is at `anchor`.
Walk walk_stack(const void* anchor);

// How many libraries have been unloaded. After each, an address may be another's. Null if stacks cannot be walked.
std::optional<std::uint64_t> count_unloads();

// In the child of a fork that goes on with its parent's device, and so may never call the loader by itself. A thread
// that the child lacks may hold the lock, and the C library does not reset it.
void stop_walking_stacks();

}  // namespace testberth::probe
