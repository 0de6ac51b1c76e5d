// Which file the code at an address comes from.
#pragma once

#include <cstdint>
#include <span>

#include "probes/large_allocations.h"

namespace testberth::probe {

struct CodeRange {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
  Frame first = 0;  // 0 if it is in no file

  [[nodiscard]] bool has(std::uintptr_t address) const { return address >= begin && address < end; }
  [[nodiscard]] Frame frame_of(std::uintptr_t address) const { return first == 0 ? 0 : first + (address - begin); }
};

// Asks the kernel for the range of each address, and adds their files to the list. Unlike the loader, the kernel knows
// a file's whole path after the program has changed its folder, and whether the file has been replaced.
void find_code_ranges(std::span<const std::uintptr_t> addresses, std::span<CodeRange> ranges, LargeAllocations& list);

}  // namespace testberth::probe
