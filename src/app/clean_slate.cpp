#include "app/clean_slate.h"

#include <algorithm>
#include <array>

#include "app/output.h"
#include "base/paths.h"
#include "platform/files.h"
#include "platform/open_resources.h"

namespace testberth::app {
namespace {

namespace fs = std::filesystem;

bool is_either_within_the_other(const fs::path& one, const fs::path& other) {
  const auto [of_one, of_other] = std::ranges::mismatch(one, other);
  return of_one == one.end() || of_other == other.end();
}

// An editor or a build may have replaced one during the run, which makes it look new.
bool is_program_or_source(const fs::path& path) {
  constexpr auto kEndings =
      std::to_array<std::string_view>({".sh", ".bash", ".py", ".pl", ".rb", ".js", ".lua", ".cmake", ".toml", ".c",
                                       ".cc", ".cpp", ".cu", ".h", ".hpp", ".so"});
  std::error_code ignored;
  return std::ranges::count(kEndings, path.extension().string()) > 0 ||
         (fs::is_regular_file(path, ignored) && !platform::check_access(path, platform::Access::kExecute));
}

// Beside the file, so that a rename is all it takes, and a search that was killed leaves it in plain sight.
fs::path aside_of(const fs::path& path) {
  return path_text(path) + ".testberth-aside";
}

void move_away(const fs::path& path, const fs::path& target) {
  std::error_code error;
  fs::create_directories(target.parent_path(), error);
  fs::rename(path, target, error);
  if (!error) return;
  fs::copy(path, target, fs::copy_options::recursive | fs::copy_options::copy_symlinks, error);
  if (!error) platform::remove_tree(path);
}

}  // namespace

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

CleanSlate::CleanSlate(const Paths& named, TestingTimes times, const fs::path& records, fs::path keep_in)
    : keep_in_(std::move(keep_in)) {
  for (const fs::path& path : named) {
    if (is_either_within_the_other(path, records)) continue;
    if (is_there(aside_of(path))) restore(path);  // after a search that was killed
    const std::optional<Seconds> birth = platform::birth_of(path);
    if (!birth || !times.has(*birth) || is_program_or_source(path) || is_there(aside_of(path))) continue;
    std::error_code error;
    fs::rename(path, aside_of(path), error);
    if (!error) set_aside_.insert(path);
  }
}

CleanSlate::~CleanSlate() {
  for (const fs::path& path : set_aside_) restore(path);
}

// What is older than the file that was set aside is no copy of it that a trial has made.
void CleanSlate::restore(const fs::path& path) const {
  const fs::path aside = aside_of(path);
  if (is_there(path) && platform::birth_of(path) >= platform::birth_of(aside))
    move_away(path, keep_in_ / path.relative_path());
  std::error_code error;
  if (!is_there(path)) fs::rename(aside, path, error);
  if (is_there(aside)) print_warning(fmt::format("{} cannot have its old name back", path_text(aside)));
}

}  // namespace testberth::app
