#pragma once

#include "probes/handle_table.h"

namespace testberth::probe {

// The size of each live allocation, and their sum.
class SizeTable {
 public:
  SizeTable() = default;
  SizeTable(const SizeTable&) = delete;
  SizeTable& operator=(const SizeTable&) = delete;
  ~SizeTable() { clear(); }

  // False if there is no memory to note it.
  bool insert(std::uint64_t handle, std::int64_t size) {
    const bool is_noted = sizes_.insert(handle, size);
    total_ += is_noted ? size : 0;
    return is_noted;
  }

  // Forgets the handle and returns its size, or 0 if it was not noted.
  std::int64_t take(std::uint64_t handle) {
    const std::int64_t size = sizes_.take(handle);
    total_ -= size;
    return size;
  }

  [[nodiscard]] std::int64_t total() const { return total_; }

  void clear() {
    sizes_.clear();
    total_ = 0;
  }

 private:
  HandleTable<std::int64_t> sizes_;
  std::int64_t total_ = 0;
};

}  // namespace testberth::probe
