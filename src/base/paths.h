// As text, a path has '/' between its parts on every system, as in CMake's files and in the journal.
#pragma once

#include <algorithm>
#include <filesystem>
#include <string>
#include <string_view>

namespace testberth {

inline std::string path_text(const std::filesystem::path& path) {
  std::string text = path.string();
  std::ranges::replace(text, static_cast<char>(std::filesystem::path::preferred_separator), '/');
  return text;
}

// By CMake's rule, for which a path from the root of the present drive is one too.
inline bool is_full_path(std::string_view text) {
  return text.starts_with('/') || std::filesystem::path(text).has_root_directory();
}

// As \\server\share is, whose server mingw's library takes for a folder on the present drive.
inline bool is_on_unusable_share(const std::filesystem::path& path) {
  const std::string text = path_text(path);
  return std::filesystem::path::preferred_separator == '\\' && !path.has_root_name() && text.starts_with("//") &&
         !text.starts_with("//./");
}

}  // namespace testberth
