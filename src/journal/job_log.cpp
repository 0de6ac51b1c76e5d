#include "journal/job_log.h"

#include <chrono>
#include <filesystem>
#include <map>
#include <utility>

#include "base/paths.h"
#include "base/signals.h"
#include "base/text.h"
#include "journal/codec.h"
#include "platform/file_lock.h"
#include "platform/files.h"

namespace testberth::journal {

namespace {

std::int64_t mark_of(const Step& step) {
  return static_cast<std::int64_t>(step.start * 1e6);
}

}  // namespace

JobLog::JobLog(const std::filesystem::path& state_folder, const std::string& job)
    : file_(state_folder.empty() || job.empty() ? "" : state_folder / "jobs" / (digest_of(job) + ".jsonl")) {}

Result<> JobLog::write(const Step& step) const {
  if (file_.empty()) return {};
  std::error_code ignored;
  std::filesystem::create_directories(file_.parent_path(), ignored);
  const Result<> written = platform::append_file(file_, "\n" + encode(step));
  return written ? written : fail("cannot write {}: {}", path_text(file_), written.error().message);
}

std::vector<Step> JobLog::read() const {
  std::map<std::pair<Seconds, std::string>, Step> by_start;
  const std::string text = file_.empty() ? "" : platform::read_bounded(file_).value_or("");
  for (const std::string_view line : split(text, '\n')) {
    if (const auto step = decode_step(line)) by_start[{step->start, step->name}] = *step;
  }
  std::vector<Step> steps;
  steps.reserve(by_start.size());
  for (const auto& [key, step] : by_start) steps.push_back(step);
  return steps;
}

platform::Descriptor JobLog::vouch_for(const Step& step) const {
  return platform::hold_mark(file_, mark_of(step));
}

bool JobLog::was_cut_short(const Step& step) const {
  const int signal = step.exit_code - 128;
  if (step.has_ended && step.exit_code == kExitTimedOut) return true;
  if (step.has_ended)
    return signal == kTerminateSignal || signal == kKillSignal || signal == kInterruptSignal || signal == kHangupSignal;
  return platform::is_mark_free(file_, mark_of(step));
}

void JobLog::remove_old_logs() const {
  namespace fs = std::filesystem;
  const auto old = fs::file_time_type::clock::now() - std::chrono::days(7);
  std::error_code error;
  for (fs::directory_iterator entry(file_.parent_path(), error); entry != fs::directory_iterator();
       entry.increment(error)) {
    if (entry->path().extension() == ".jsonl" && entry->last_write_time(error) < old) fs::remove(*entry, error);
  }
}

}  // namespace testberth::journal
