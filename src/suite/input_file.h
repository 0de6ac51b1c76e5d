#pragma once

#include <string>

#include "core/text.h"
#include "os/files.h"

namespace testberth::suite {

// A text file as if it had been saved cleanly. One without end, such as /dev/zero, is refused.
inline Result<std::string> read_input_file(const std::string& path) {
  constexpr size_t kLargestMib = 256;
  std::string text;
  TRY(os::read_pieces(path, [&](std::string_view piece) { return (text += piece).size() <= kLargestMib << 20U; }));
  if (text.size() > kLargestMib << 20U) return fail("{} is larger than {} MiB", path, kLargestMib);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) return fail("{} is UTF-16; save it as UTF-8", path);
  return without_bom_and_crlf(text);
}

}  // namespace testberth::suite
