// Which devices a test sees, and in what order.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "probes/protocol.h"

namespace testberth::probe {

constexpr size_t kMostDevices = 64;

// What one API lists, with the runner's word on each.
template <class Handle>
class View {
 public:
  void add(Handle handle, Placement placement) {
    if (count_ == entries_.size()) return;
    entries_[count_++] = {handle, placement};
    has_given_ |= placement.standing == Standing::kGiven;
  }

  [[nodiscard]] Placement placement_of(Handle handle) const {
    for (size_t i = 0; i < count_; ++i) {
      if (entries_[i].handle == handle) return entries_[i].placement;
    }
    return {};
  }

  // An API that does not reach the test's own device keeps the others, or the test would lose that API altogether.
  [[nodiscard]] bool hides(Handle handle) const {
    const Standing standing = placement_of(handle).standing;
    return standing == Standing::kOutsideGrant || (standing == Standing::kSpare && has_given_);
  }

  // Lower comes first.
  [[nodiscard]] size_t rank_of(Handle handle) const {
    const Placement placement = placement_of(handle);
    return placement.standing == Standing::kGiven ? placement.place : kMostDevices;
  }

  // Drops the hidden ones, and moves the given ones to the front. Returns how many are left.
  std::uint32_t arrange(Handle* handles, std::uint32_t count) const {
    Handle* end = std::remove_if(handles, handles + count, [this](Handle handle) { return hides(handle); });
    sort_by_rank(handles, end, [this](Handle handle) { return rank_of(handle); });
    return static_cast<std::uint32_t>(end - handles);
  }

  // Stable, and unlike std::stable_sort it needs no operator new.
  template <class Item>
  static void sort_by_rank(Item* begin, Item* end, auto rank) {
    const auto is_before = [&](const Item& one, const Item& other) { return rank(one) < rank(other); };
    for (Item* next = begin; next != end; ++next)
      std::rotate(std::upper_bound(begin, next, *next, is_before), next, next + 1);
  }

 private:
  struct Entry {
    Handle handle{};
    Placement placement;
  };

  std::array<Entry, kMostDevices> entries_{};
  size_t count_ = 0;
  bool has_given_ = false;
};

}  // namespace testberth::probe
