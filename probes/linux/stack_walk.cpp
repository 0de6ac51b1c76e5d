#include "probes/linux/stack_walk.h"

#include <link.h>
#include <pthread.h>
#include <unwind.h>

#include <atomic>
#include <bit>
#include <ctime>

#include "probes/linux/unnoticed.h"
#include "probes/runtime.h"

namespace testberth::probe {
namespace {

// The child of a fork would keep the loader's lock for ever if the probe had it at that moment. So a fork and a visit
// to the loader wait for each other.
std::atomic<int> visits = 0;
std::atomic<int> forks = 0;
std::atomic<bool> is_stopped = false;

// Not for ever, since the program may hold a lock that the other side needs.
bool await_none(const std::atomic<int>& count, int milliseconds) {
  const Unnoticed unnoticed;
  const timespec pause{.tv_nsec = 100'000};
  for (int rounds = 10 * milliseconds; count > 0; --rounds) {
    if (rounds == 0) return false;
    nanosleep(&pause, nullptr);
  }
  return true;
}

bool visit_loader(auto visit) {
  if (is_stopped) return false;
  for (++visits; forks > 0; ++visits) {
    --visits;
    if (!await_none(forks, 100)) return false;
  }
  visit();
  --visits;
  return true;
}

[[gnu::constructor]] void keep_forks_from_visits() {
  const auto prepare = [] {
    ++forks;
    await_none(visits, 1000);
  };
  const auto in_parent = [] { --forks; };
  pthread_atfork(prepare, in_parent, [] { forks = visits = 0; });
}

_Unwind_Reason_Code note_frame(_Unwind_Context* context, void* data) {
  constexpr std::uintptr_t kLargestFrame = 64 << 10U;  // a longer step may lead to another stack, which can go away
  Walk& walk = *static_cast<Walk*>(data);
  const std::uintptr_t address = _Unwind_GetIP(context);
  const std::uintptr_t place = _Unwind_GetCFA(context) - sizeof address;
  const auto anchor = std::bit_cast<std::uintptr_t>(walk.anchor);
  if (address == 0) return _URC_END_OF_STACK;
  if (walk.depth == 0 && place < anchor) return _URC_NO_REASON;

  // On x86-64, a call leaves its return address there. Where it does not, each stack is walked anew.
  const std::uintptr_t below = walk.depth == 0 ? anchor : std::bit_cast<std::uintptr_t>(walk.places[walk.depth - 1]);
  walk.places[walk.depth] = std::bit_cast<const std::uintptr_t*>(place);
  walk.can_be_recognised =
      walk.can_be_recognised && place - below <= kLargestFrame && *walk.places[walk.depth] == address;
  walk.returns[walk.depth] = address;
  return ++walk.depth < kStackDepth ? _URC_NO_REASON : _URC_END_OF_STACK;
}

}  // namespace

Walk walk_stack(const void* anchor) {
  Walk walk{anchor};
  visit_loader([&] { _Unwind_Backtrace(note_frame, &walk); });
  walk.can_be_recognised &= walk.depth > 0;
  return walk;
}

std::optional<std::uint64_t> count_unloads() {
  std::uint64_t count = 0;
  const auto read = [](dl_phdr_info* first, size_t /*size*/, void* result) {
    *static_cast<std::uint64_t*>(result) = first->dlpi_subs;
    return 1;
  };
  return visit_loader([&] { dl_iterate_phdr(read, &count); }) ? std::optional(count) : std::nullopt;
}

void stop_walking_stacks() {
  is_stopped = true;
}

}  // namespace testberth::probe
