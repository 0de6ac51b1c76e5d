#include "run/run_folder.h"

#include <fcntl.h>
#include <sys/file.h>

#include <set>

#include "base/text.h"
#include "os/files.h"
#include "os/scratch_folder.h"

namespace testberth::run {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kKeptRuns = 5;

fs::path runs_in(const std::string& build_folder) {
  return temporary_in(build_folder) / "testberth";
}

// Numbers and not dates, since clocks jump.
std::set<std::int64_t> run_numbers(const fs::path& runs) {
  std::set<std::int64_t> numbers;
  for (const std::string& name : os::entry_names(runs)) {
    const auto number = parse_integer(name);
    if (number > 0 && number < std::numeric_limits<int>::max()) numbers.insert(*number);
  }
  return numbers;
}

os::Descriptor try_lock(const fs::path& folder) {
  os::Descriptor fd(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  return fd && flock(fd.get(), LOCK_EX | LOCK_NB) == 0 ? std::move(fd) : os::Descriptor();
}

}  // namespace

RunFolder::RunFolder(fs::path path, bool locks)
    : path_(std::move(path)), in_use_(locks ? try_lock(path_) : os::Descriptor()) {
  static_cast<void>(os::create_file(path_ / kSilentLog));
}

Result<RunFolder> RunFolder::create_in(const std::string& build_folder) {
  const fs::path runs = runs_in(build_folder);
  const std::set<std::int64_t> earlier = run_numbers(runs);
  std::int64_t number = earlier.empty() ? 1 : *earlier.rbegin() + 1;
  std::error_code error;
  for (const std::int64_t old : earlier) {
    const fs::path folder = runs / std::to_string(old);
    if (old <= number - kKeptRuns && try_lock(folder)) fs::remove_all(folder, error);
  }
  fs::create_directories(runs, error);
  while (!error && !fs::create_directory(runs / std::to_string(number), error)) ++number;  // another run took it
  if (error) return fail("cannot create a folder in {}: {}", runs.string(), error.message());
  return RunFolder(runs / std::to_string(number));
}

Result<RunFolder> RunFolder::create_temporary(const Environment& environment) {
  TRY_LET(path, os::make_temporary_folder(environment));
  return RunFolder(std::move(path));
}

Result<fs::path> RunFolder::last_journal_in(const std::string& build_folder) {
  const std::set<std::int64_t> numbers = run_numbers(runs_in(build_folder));
  if (numbers.empty())
    return fail("testberth has not run in {}; name a journal, or a build folder with --test-dir", build_folder);
  return runs_in(build_folder) / std::to_string(*numbers.rbegin()) / kJournalName;
}

fs::path RunFolder::journal() const {
  return path_ / kJournalName;
}

std::string RunFolder::log(const Test& test, size_t attempt_number) const {
  std::string name = test.name.substr(0, 80);
  for (char& c : name) {
    if (std::isalnum(static_cast<unsigned char>(c)) == 0 && c != '.' && c != '-') c = '_';
  }
  return fmt::format("{}/{}{}-{}{}.log", path_.native(), test.number,
                     test.split_case.number > 0 ? fmt::format(".{}", test.split_case.number) : "", name,
                     attempt_number > 1 ? fmt::format(".{}", attempt_number) : "");
}

}  // namespace testberth::run
