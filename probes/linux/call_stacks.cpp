#include "probes/call_stacks.h"

#include <pthread.h>

#include <algorithm>

#include "probes/linux/code_map.h"
#include "probes/linux/stack_walk.h"
#include "probes/runtime.h"

namespace testberth::probe {
namespace {

template <class T>
class Latest {
 public:
  void add(const T& item) { items_[added_++ % items_.size()] = item; }
  void clear() { added_ = 0; }

  // The newest first.
  [[nodiscard]] const T* find(auto matches) const {
    for (size_t age = 1; age <= std::min(added_, items_.size()); ++age) {
      if (const T& item = items_[(added_ - age) % items_.size()]; matches(item)) return &item;
    }
    return nullptr;
  }

 private:
  std::array<T, 64> items_{};
  size_t added_ = 0;
};

struct KnownStack {
  pthread_t thread{};
  Walk walk;
  Stack stack{};
};

}  // namespace

struct CallStacks::Memory {
  std::uint64_t unloads = 0;
  Latest<KnownStack> stacks;
  Latest<CodeRange> ranges;

  [[nodiscard]] const CodeRange* range_of(std::uintptr_t address) const {
    return ranges.find([address](const CodeRange& range) { return range.has(address); });
  }
};

[[gnu::noinline]] Stack CallStacks::here(LargeAllocations& list) {
  const void* anchor = __builtin_frame_address(0);
  const pthread_t self = pthread_self();
  const std::optional<std::uint64_t> unloads = count_unloads();
  if (!unloads) return {};
  {
    const Guard guard;
    if (memory_ == nullptr) {
      void* room = std::malloc(sizeof(Memory));
      if (room == nullptr) return {};
      memory_ = new (room) Memory;
    }
    if (*unloads != memory_->unloads) {
      memory_->unloads = *unloads;
      memory_->stacks.clear();
      memory_->ranges.clear();
    }
    const KnownStack* known = memory_->stacks.find(
        [&](const KnownStack& earlier) { return earlier.thread == self && earlier.walk.is_repeated_at(anchor); });
    if (known != nullptr) return known->stack;
  }
  return learn(anchor, *unloads, list);
}

Stack CallStacks::learn(const void* anchor, std::uint64_t unloads, LargeAllocations& list) {
  KnownStack learned{pthread_self(), walk_stack(anchor)};
  const size_t depth = learned.walk.depth;
  // A return address may already be in the next function.
  std::array<std::uintptr_t, kStackDepth> calls{};
  for (size_t i = 0; i < depth; ++i) calls[i] = learned.walk.returns[i] - 1;

  std::array<CodeRange, kStackDepth> ranges{};
  bool knows_all = true;
  {
    const Guard guard;
    for (size_t i = 0; i < depth && knows_all; ++i) {
      const CodeRange* range = memory_->unloads == unloads ? memory_->range_of(calls[i]) : nullptr;
      knows_all = range != nullptr;
      if (knows_all) ranges[i] = *range;
    }
  }
  if (!knows_all) find_code_ranges({calls.data(), depth}, ranges, list);
  for (size_t i = 0; i < depth; ++i) learned.stack[i] = ranges[i].frame_of(calls[i]);

  const Guard guard;
  if (memory_->unloads != unloads) return learned.stack;
  for (size_t i = 0; i < depth && !knows_all; ++i) {
    if (ranges[i].has(calls[i]) && memory_->range_of(calls[i]) == nullptr) memory_->ranges.add(ranges[i]);
  }
  if (learned.walk.can_be_recognised) memory_->stacks.add(learned);
  return learned.stack;
}

void CallStacks::give_up() {
  stop_walking_stacks();
}

}  // namespace testberth::probe
