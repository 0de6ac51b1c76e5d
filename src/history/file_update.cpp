#include "history/file_update.h"

#include "base/paths.h"
#include "base/text.h"
#include "platform/file_lock.h"
#include "platform/files.h"

namespace testberth::history {
namespace {

// Through a link, the file itself is replaced.
std::filesystem::path real_path_of(const std::filesystem::path& path) {
  std::error_code error;
  const std::filesystem::path real = std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
  return error ? path : real;
}

Result<std::string> changeable_text(const std::filesystem::path& path) {
  std::error_code ignored;
  if (std::filesystem::is_other(path, ignored)) return "";  // a pipe or a terminal, which is only written to
  return read_history_text(path);
}

// As git checks a file out on Windows. To change its line ends would show as a change of every line.
std::string with_line_ends_of(std::string_view old, std::string_view text) {
  if (!has_crlf_line_ends(old)) return std::string(text);
  std::string converted;
  for (const char c : text) converted += c == '\n' ? std::string_view("\r\n") : std::string_view(&c, 1);
  return converted;
}

Result<> check_permitted(const std::filesystem::path& path) {
  const std::error_code refusal = platform::check_access(path, platform::Access::kWrite);
  if (refusal && refusal != std::errc::no_such_file_or_directory)
    return fail("cannot write {}: {}", path_text(path), refusal.message());
  return platform::check_replaceable(real_path_of(path));
}

}  // namespace

Result<> check_changeable(const std::filesystem::path& path) {
  TRY(changeable_text(path));
  return check_permitted(path);
}

Result<> change_file(const std::filesystem::path& path, const std::function<void(HistoryFile&)>& change) {
  TRY(check_permitted(path));
  const std::filesystem::path real = real_path_of(path);
  // The folder and not the file, which is replaced. Where there are no locks, or one is never let go, it goes without.
  const platform::Descriptor lock = platform::lock_folder(real.parent_path(), 10);
  TRY_LET(text, changeable_text(path));
  TRY_LET(file, parse_history(text, path_text(path)));
  const std::string before = history_text(file);
  change(file);
  const std::string after = history_text(file);
  return after == before && !text.empty() ? Result<>() : platform::replace_file(real, with_line_ends_of(text, after));
}

HistoryFile merged(const HistoryFile& base, const std::vector<HistoryFile>& copies) {
  HistoryFile changes;
  for (const HistoryFile& copy : copies) {
    for (const auto& [key, line] : copy) {
      const auto old = base.find(key);
      if (old == base.end() || !is_written_alike(old->second, line)) merge_line(changes[key], line);
    }
  }
  for (const auto& [key, old] : base) {
    Line& line = changes[key];
    // A copy that did not begin as `base` must not take away what it never knew.
    line.accepted.insert(old.accepted.begin(), old.accepted.end());
    for (const std::string& lock : old.track.locks) line.track.add_lock(lock);
    if (!line.profiles.empty()) continue;
    line.profiles = old.profiles;
    line.track.merge(old.track);
  }
  return changes;
}

}  // namespace testberth::history
