#include "run/run_folder.h"

#include <set>

#include "base/paths.h"
#include "base/text.h"
#include "platform/file_lock.h"
#include "platform/files.h"
#include "platform/places.h"

namespace testberth::run {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kKeptRuns = 5;
constexpr const char* kInvocationName = "invocation";  // each word ends in a NUL

// Numbers and not dates, since clocks jump.
std::set<std::int64_t> run_numbers(const fs::path& records) {
  std::set<std::int64_t> numbers;
  for (const std::string& name : platform::entry_names(records)) {
    const auto number = parse_integer(name);
    if (number > 0 && number < std::numeric_limits<int>::max()) numbers.insert(*number);
  }
  return numbers;
}

}  // namespace

RunFolder::RunFolder(fs::path path, bool locks)
    : path_(std::move(path)), in_use_(locks ? platform::lock_folder(path_) : platform::Descriptor()) {
  static_cast<void>(platform::create_file(path_ / kSilentLog));
}

Result<RunFolder> RunFolder::create_in(const fs::path& records) {
  const std::set<std::int64_t> earlier = run_numbers(records);
  std::int64_t number = earlier.empty() ? 1 : *earlier.rbegin() + 1;
  std::error_code error;
  for (const std::int64_t old : earlier) {
    const fs::path folder = records / std::to_string(old);
    if (old <= number - kKeptRuns && platform::lock_folder(folder)) platform::remove_tree(folder);
  }
  fs::create_directories(records, error);
  while (!error && !fs::create_directory(records / std::to_string(number), error)) ++number;  // another run took it
  if (error) return fail("cannot create a folder in {}: {}", path_text(records), error.message());
  return RunFolder(records / std::to_string(number));
}

Result<RunFolder> RunFolder::create_temporary(const Environment& environment) {
  TRY_LET(path, platform::make_temporary_folder(environment));
  return RunFolder(std::move(path));
}

std::optional<fs::path> RunFolder::last_journal_in(const fs::path& records) {
  const std::set<std::int64_t> numbers = run_numbers(records);
  if (numbers.empty()) return std::nullopt;
  return records / std::to_string(*numbers.rbegin()) / kJournalName;
}

void RunFolder::keep_invocation(const std::vector<std::string>& words) const {
  std::string text;
  for (const std::string& word : words) text += word + '\0';
  static_cast<void>(platform::append_file(path_ / kInvocationName, text));
}

std::vector<std::string> RunFolder::invocation_in(const fs::path& folder) {
  const std::string text = platform::read_bounded(folder / kInvocationName).value_or("");
  std::vector<std::string> words;
  for (size_t begin = 0, end = 0; (end = text.find('\0', begin)) != std::string::npos; begin = end + 1)
    words.push_back(text.substr(begin, end - begin));
  return words;
}

fs::path RunFolder::journal() const {
  return path_ / kJournalName;
}

std::string RunFolder::log(const Test& test, size_t attempt_number) const {
  std::string name = test.name.substr(0, 80);
  for (char& c : name) {
    if (std::isalnum(static_cast<unsigned char>(c)) == 0 && c != '.' && c != '-') c = '_';
  }
  return fmt::format("{}/{}{}-{}{}.log", path_text(path_), test.number,
                     test.split_case.number > 0 ? fmt::format(".{}", test.split_case.number) : "", name,
                     attempt_number > 1 ? fmt::format(".{}", attempt_number) : "");
}

}  // namespace testberth::run
