#pragma once

#include <cstdint>
#include <cstdlib>
#include <utility>

namespace testberth::probe {

// The size of each live allocation, by its non-zero handle: a hash table with linear probing.
class SizeTable {
 public:
  SizeTable() = default;
  SizeTable(const SizeTable&) = delete;
  SizeTable& operator=(const SizeTable&) = delete;
  ~SizeTable() { clear(); }

  // False if there is no memory to note it.
  bool insert(std::uint64_t handle, std::int64_t size) {
    if (2 * (count_ + 1) > capacity_ && !grow()) return false;
    entries_[place_of(handle)] = {handle, size};
    ++count_;
    total_ += size;
    return true;
  }

  // Forgets the handle and returns its size, or 0 if it was not noted.
  std::int64_t take(std::uint64_t handle) {
    if (count_ == 0) return 0;
    size_t place = place_of(handle);
    if (entries_[place].handle == 0) return 0;
    const std::int64_t size = std::exchange(entries_[place], {}).size;
    --count_;
    total_ -= size;
    // The entries behind it may have been pushed past this place, so they are put in again.
    while (entries_[place = (place + 1) & (capacity_ - 1)].handle != 0) {
      const Entry moved = std::exchange(entries_[place], {});
      entries_[place_of(moved.handle)] = moved;
    }
    return size;
  }

  [[nodiscard]] std::int64_t total() const { return total_; }

  void clear() {
    std::free(std::exchange(entries_, nullptr));
    capacity_ = count_ = 0;
    total_ = 0;
  }

 private:
  struct Entry {
    std::uint64_t handle = 0;
    std::int64_t size = 0;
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
  std::int64_t total_ = 0;
};

}  // namespace testberth::probe
