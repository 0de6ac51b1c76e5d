#pragma once

#include <filesystem>
#include <string>

#include "model/event.h"
#include "platform/descriptor.h"
#include "platform/environment.h"

namespace testberth::run {

constexpr const char* kJournalName = "journal.jsonl";

// Where one run keeps its logs and its journal: a numbered folder among its workspace's records.
class RunFolder {
 public:
  // Removes all but the last few earlier ones, sparing those of runs that are still going.
  static Result<RunFolder> create_in(const std::filesystem::path& records);

  // For a build folder that cannot be written to.
  static Result<RunFolder> create_temporary(const Environment& environment);

  // One that exists, and that somebody else keeps from being removed. It takes no lock.
  static Result<RunFolder> at(std::filesystem::path path) { return RunFolder(std::move(path), false); }

  // None if there has been no run.
  static std::optional<std::filesystem::path> last_journal_in(const std::filesystem::path& records);

  // The folder that the run was started in, then its arguments. They are not in the journal, which gets passed around.
  void keep_invocation(const std::vector<std::string>& words) const;
  static std::vector<std::string> invocation_in(const std::filesystem::path& folder);  // empty if none was kept

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path journal() const;
  [[nodiscard]] std::string log(const Test& test, size_t attempt_number) const;

 private:
  explicit RunFolder(std::filesystem::path path, bool locks = true);

  std::filesystem::path path_;
  platform::Descriptor in_use_;
};

}  // namespace testberth::run
