#pragma once

#include <string>

#include "base/paths.h"
#include "base/text.h"
#include "platform/files.h"

namespace testberth::suite {

// A text file as if it had been saved cleanly.
inline Result<std::string> read_input_file(const std::filesystem::path& path,
                                           Bytes largest = platform::kLargestGenerated) {
  TRY_LET(text, platform::read_bounded(path, largest));
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    return fail("{} is UTF-16; save it as UTF-8", path_text(path));
  return without_bom_and_crlf(text);
}

}  // namespace testberth::suite
