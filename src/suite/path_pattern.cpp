#include "suite/path_pattern.h"

#include <filesystem>
#include <span>
#include <vector>

#include "base/paths.h"
#include "base/text.h"
#include "platform/files.h"

namespace testberth::suite {
namespace {

using Parts = std::span<const std::string>;

std::vector<std::string> parts_of(std::string_view path) {
  std::vector<std::string> parts;
  for (const std::string_view part : split(path, '/')) {
    if (part != "." && (part != "**" || parts.empty() || parts.back() != "**")) parts.emplace_back(part);
  }
  return parts;
}

std::vector<std::string> parts_of_pattern(std::string_view pattern) {
  std::vector<std::string> parts = parts_of(pattern);
  if (!parts.empty() && parts.back() == "**") parts.emplace_back("*");
  return parts;
}

bool parts_match(Parts pattern, Parts path) {
  if (pattern.empty() || path.empty()) return pattern.empty() && path.empty();
  if (pattern[0] == "**") return parts_match(pattern.subspan(1), path) || parts_match(pattern, path.subspan(1));
  return name_matches(pattern[0], path[0]) && parts_match(pattern.subspan(1), path.subspan(1));
}

Result<> collect_files(Parts pattern, const std::filesystem::path& folder, const std::filesystem::path& reached,
                       std::map<std::string, Bytes>& files) {
  std::error_code error;
  const std::filesystem::path path = folder / reached;
  if (pattern.empty()) {
    const std::uintmax_t size = std::filesystem::file_size(path, error);
    if (!error) files[path_text(reached)] = static_cast<Bytes>(size);
    return {};
  }
  const std::string& part = pattern[0];
  if (part.find_first_of("*?[\\") == std::string::npos)
    return collect_files(pattern.subspan(1), folder, reached / part, files);
  if (!std::filesystem::is_directory(path, error)) return {};
  if (part == "**") TRY(collect_files(pattern.subspan(1), folder, reached, files));
  for (std::filesystem::directory_iterator entry(path, error); entry != std::filesystem::directory_iterator();
       entry.increment(error)) {
    const std::string name = entry->path().filename().string();
    if (part == "**" ? platform::is_link(entry->path()) : !name_matches(part, name)) continue;
    TRY(collect_files(pattern.subspan(part == "**" ? 0 : 1), folder, reached / name, files));
  }
  return error ? fail("cannot list {}: {}", path_text(path), error.message()) : Result<>();
}

}  // namespace

bool path_matches(std::string_view pattern, std::string_view path) {
  return parts_match(parts_of_pattern(pattern), parts_of(path));
}

bool name_matches(const std::string& pattern, const std::string& name) {
  return pattern == name || platform::matches_wildcards(pattern, name);
}

Result<std::map<std::string, Bytes>> files_matching(const std::string& pattern, const std::string& folder) {
  std::map<std::string, Bytes> files;
  const std::string root = path_text(std::filesystem::path(pattern).root_path());
  TRY(collect_files(parts_of_pattern(pattern.substr(root.size())), folder, root, files));
  return files;
}

}  // namespace testberth::suite
