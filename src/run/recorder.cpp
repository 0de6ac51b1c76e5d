#include "run/recorder.h"

#include "history/learning.h"
#include "os/files.h"

namespace testberth::run {
namespace {

using IfBusy = history::History::IfBusy;

// So that a run which is killed has taught nearly all that it measured.
constexpr Seconds kSavePeriod = 2;

}  // namespace

Recorder::Recorder(const Request& request, Warn warn_once)
    : warn_once_(std::move(warn_once)), history_(request.history) {
  if (!request.journal_copy.empty()) add_journal(request.journal_copy);
  if (request.role != Role::kTest) return;  // a command may run anywhere, and leaves nothing there
  auto folder = request.folder.empty() ? RunFolder::create_in(request.tree.directory) : RunFolder::at(request.folder);
  if (folder) {
    folder_.emplace(std::move(*folder));
  } else if (auto temporary = RunFolder::create_temporary(request.environment)) {
    folder_.emplace(std::move(*temporary));
    warn_once_("folder", fmt::format("{}; logs go to {}", folder.error().message, folder_->path().string()));
  } else {
    warn_once_("disk", folder.error().message + "; no logs are kept");
  }
  if (folder_) add_journal(folder_->journal());
  if (!request.folder.empty()) return;
  checkpoint_ = os::open_to_append(checkpoint_in(request.tree.directory));
}

void Recorder::add_journal(const std::filesystem::path& path) {
  if (auto writer = journal::Writer::create(path)) {
    journals_.push_back(std::move(*writer));
  } else {
    warn_once_("disk", writer.error().message + "; logs and journal are incomplete, verdicts are not affected");
  }
}

std::vector<ListedTest> Recorder::list(const std::vector<Test>& tests) {
  std::vector<ListedTest> listed;
  listed.reserve(tests.size());
  for (const Test& test : tests) {
    listed.push_back(
        {test.number, test.occurrence, test.name, test.labels, test.processors, !test.fixtures_setup.empty(),
         history_.profiles_of({test.name, test.occurrence}), test.split_case.number,
         test.split_case.number > 0 ? test.name.substr(0, test.name.size() - test.split_case.name.size() - 1) : "",
         test.repeat.value_or(Repeat()), test.gpu_memory || test.exclusive, test.source});
  }
  return listed;
}

std::string Recorder::log(const Test& test, size_t attempt_number) const {
  return folder_ ? folder_->log(test, attempt_number) : "";
}

void Recorder::store(const RunRecord& run, const Event& event) {
  for (journal::Writer& journal : journals_) journal.append(run.seconds, event);
  if (const auto* settle = std::get_if<Settle>(&event)) {
    check_off(run, *settle);
    if (!run.leases.contains(settle->attempt)) learn(run, settle->attempt);
  }
  if (const auto* all = std::get_if<BackgroundEnded>(&event)) learn(run, all->attempt);
  if (std::holds_alternative<RunEnded>(event)) history_.save(IfBusy::kWait);
  if (std::holds_alternative<Tick>(event) && run.seconds >= last_save_ + kSavePeriod) {
    history_.save(IfBusy::kPutOff);
    last_save_ = run.seconds;
  }
}

void Recorder::learn(const RunRecord& run, AttemptId attempt) {
  for (const auto& [test, sample] : history::samples_from(run, attempt))
    history_.add({run.tests[test].listed.name, run.tests[test].listed.occurrence}, sample);
}

// For -F, which leaves out the tests that a run finished before it was cut short.
void Recorder::check_off(const RunRecord& run, const Settle& settle) {
  const TestRecord& test = run.tests[run.attempts[settle.attempt].test];
  if (!checkpoint_ || settle.fate != Fate::kStands || test.listed.case_number > 0 ||
      run.verdict_of(test).cause == Cause::kInterrupted)
    return;
  static_cast<void>(os::write_all(checkpoint_.get(), fmt::format("{}\n", test.listed.number)));
}

void Recorder::flush_journal() {
  for (journal::Writer& journal : journals_) {
    if (const auto flushed = journal.flush(); !flushed) {
      warn_once_("disk", flushed.error().message + "; logs and journal are incomplete, verdicts are not affected");
    }
  }
}

}  // namespace testberth::run
