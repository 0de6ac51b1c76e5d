#include "platform/files.h"

#include <system_error>

#include "base/paths.h"

namespace testberth::platform {
namespace {

namespace fs = std::filesystem;

Result<> write_file(const fs::path& path, const std::function<void(const Print&)>& produce) {
  constexpr size_t kBuffered = 1 << 16;
  TRY_LET(file, create_file(path));
  Result<> written;
  std::string buffer;
  produce([&](std::string_view piece) {
    if (written && (buffer += piece).size() >= kBuffered) written = write_all(file, std::exchange(buffer, {}));
  });
  return written ? write_all(file, buffer) : written;
}

}  // namespace

Result<> append_file(const fs::path& path, std::string_view data) {
  const Descriptor file = open_to_append(path);
  return file ? write_all(file, data) : fail("{}", last_error_text());
}

Result<std::string> read_file(const fs::path& path) {
  std::string content;
  TRY(read_pieces(path, [&](std::string_view piece) {
    content += piece;
    return true;
  }));
  return content;
}

Result<std::string> read_bounded(const fs::path& path, Bytes largest) {
  std::string text;
  TRY(read_bounded_pieces(path, {.size = largest}, [&](std::string_view piece) {
    text += piece;
    return true;
  }));
  return text;
}

std::vector<std::string> entry_names(const fs::path& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); entry != fs::directory_iterator(); entry.increment(error))
    names.push_back(entry->path().filename().string());
  return names;
}

Result<> replace_file(const fs::path& path, std::string_view content) {
  return replace_file(path, [content](const Print& print) { print(content); });
}

Result<> replace_file(const fs::path& named, const std::function<void(const Print&)>& produce) {
  const auto [path, draft] = destination_of(named);
  const fs::path target = draft.empty() ? path : draft;
  Result<> written = write_file(target, produce);
  if (written && target != path) written = rename_over(target, path);
  if (written) return {};
  std::error_code ignored;
  if (target != path) fs::remove(target, ignored);
  return fail("cannot write {}: {}", path_text(path), written.error().message);
}

Result<> check_replaceable(const fs::path& named) {
  const auto [path, draft] = destination_of(named);
  std::error_code error;
  if (fs::is_directory(path, error)) return fail("cannot write {}: it is a folder", path_text(path));
  if (draft.empty()) return {};
  fs::create_directories(path.parent_path(), error);
  if (error) return fail("cannot write {}: {}", path_text(path), error.message());
  if (const auto created = create_file(draft); !created)
    return fail("cannot write {}: {}", path_text(path), created.error().message);
  fs::remove(draft, error);
  return {};
}

}  // namespace testberth::platform
