#pragma once

#include <cstdint>
#include <cstdlib>
#include <utility>

namespace testberth::probe {

// A plain value for each non-zero handle: a hash table with linear probing. It has no destructor, since a program may
// free its memory in its own exit handlers.
template <class Value>
class HandleTable {
 public:
  // False if there is no memory to note it.
  bool insert(std::uint64_t handle, const Value& value) {
    if (handle == 0 || (2 * (count_ + 1) > capacity_ && !grow())) return false;
    Entry& entry = entries_[place_of(handle)];
    count_ += entry.handle == 0 ? 1 : 0;
    entry = {handle, value};
    return true;
  }

  // Null if it is not noted. The pointer lasts until the table changes.
  [[nodiscard]] Value* find(std::uint64_t handle) const {
    Entry* entry = count_ == 0 ? nullptr : &entries_[place_of(handle)];
    return entry == nullptr || entry->handle == 0 ? nullptr : &entry->value;
  }

  // Forgets the handle and returns its value, or an empty one if it was not noted.
  Value take(std::uint64_t handle) {
    if (count_ == 0) return {};
    size_t place = place_of(handle);
    if (entries_[place].handle == 0) return {};
    const Value value = std::exchange(entries_[place], {}).value;
    --count_;
    // The entries behind it may have been pushed past this place, so they are put in again.
    while (entries_[place = (place + 1) & (capacity_ - 1)].handle != 0) {
      const Entry moved = std::exchange(entries_[place], {});
      entries_[place_of(moved.handle)] = moved;
    }
    return value;
  }

  void for_each(auto visit) const {
    for (size_t i = 0; i < capacity_; ++i) {
      if (entries_[i].handle != 0) visit(entries_[i].handle, entries_[i].value);
    }
  }

  // `matches` may be asked more than once about an entry that it spares.
  void erase_if(auto matches) {
    for (size_t i = 0; i < capacity_; ++i) {
      while (entries_[i].handle != 0 && matches(entries_[i].handle, entries_[i].value)) take(entries_[i].handle);
    }
  }

  void clear() {
    std::free(std::exchange(entries_, nullptr));
    capacity_ = count_ = 0;
  }

 private:
  struct Entry {
    std::uint64_t handle = 0;
    Value value{};
  };

  [[nodiscard]] size_t place_of(std::uint64_t handle) const {
    constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;  // spreads handles, which are often aligned pointers
    size_t place = static_cast<size_t>((handle * kGoldenRatio) >> 32U) & (capacity_ - 1);
    while (entries_[place].handle != 0 && entries_[place].handle != handle) place = (place + 1) & (capacity_ - 1);
    return place;
  }

  bool grow() {
    const size_t capacity = capacity_ == 0 ? 64 : 2 * capacity_;
    auto* entries = static_cast<Entry*>(std::calloc(capacity, sizeof(Entry)));
    if (entries == nullptr) return false;
    Entry* old = std::exchange(entries_, entries);
    for (size_t i = std::exchange(capacity_, capacity); i-- > 0;) {
      if (old[i].handle != 0) entries_[place_of(old[i].handle)] = old[i];
    }
    std::free(old);
    return true;
  }

  Entry* entries_ = nullptr;
  size_t capacity_ = 0;  // a power of two
  size_t count_ = 0;
};

}  // namespace testberth::probe
