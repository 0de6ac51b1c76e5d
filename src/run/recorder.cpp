#include "run/recorder.h"

#include "base/paths.h"
#include "history/learning.h"
#include "history/tracks.h"

namespace testberth::run {
namespace {

using IfBusy = history::History::IfBusy;

// So that a run which is killed has taught nearly all that it measured.
constexpr Seconds kSavePeriod = 2;

}  // namespace

Recorder::Recorder(const Request& request, Warn warn_once)
    : warn_once_(std::move(warn_once)), history_(request.history), on_decided_(request.on_decided) {
  if (!request.journal_copy.empty()) add_journal(request.journal_copy);
  if (!request.policy().is_suite) return;
  auto folder =
      request.folder.empty() ? RunFolder::create_in(request.workspace.records_folder) : RunFolder::at(request.folder);
  if (folder) {
    folder_.emplace(std::move(*folder));
  } else if (auto temporary = RunFolder::create_temporary(request.environment)) {
    folder_.emplace(std::move(*temporary));
    warn_once_("folder", fmt::format("{}; logs go to {}", folder.error().message, path_text(folder_->path())));
  } else {
    warn_once_("disk", folder.error().message + "; no logs are kept");
  }
  if (!folder_) return;
  add_journal(folder_->journal());
  if (!request.invocation.empty()) folder_->keep_invocation(request.invocation);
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
    listed.push_back({.number = test.number,
                      .occurrence = test.occurrence,
                      .name = test.name,
                      .labels = test.labels,
                      .processors = test.processors,
                      .sets_up_fixture = !test.fixtures_setup.empty(),
                      .profiles = history_.profiles_of({test.name, test.occurrence}),
                      .case_number = test.split_case.number,
                      .whole_name = test.split_case.whole_name,
                      .repeat = test.repeat.value_or(Repeat()),
                      .is_sized = test.gpu_memory || test.exclusive,
                      .source = test.source,
                      .remembered_locks = test.remembered_locks});
  }
  return listed;
}

std::string Recorder::log(const Test& test, size_t attempt_number) const {
  return folder_ ? folder_->log(test, attempt_number) : "";
}

void Recorder::store(const RunRecord& run, const Event& event) {
  for (journal::Writer& journal : journals_) journal.append(run.seconds, event);
  if (const auto* settle = std::get_if<Settle>(&event)) {
    for (const TestRuling& ruling : settle->rulings) {
      if (ruling.fate == Fate::kStands) on_decided_(run.tests[ruling.test]);
    }
    if (!run.leases.contains(settle->attempt)) learn(run, settle->attempt);
  }
  if (const auto* all = std::get_if<BackgroundEnded>(&event)) learn(run, all->attempt);
  if (std::holds_alternative<RunEnded>(event)) {
    history_.save(IfBusy::kWait);
    history_.set_tracks(history::changed_tracks(run));
  }
  if (std::holds_alternative<Tick>(event) && run.seconds >= last_save_ + kSavePeriod) {
    history_.save(IfBusy::kPutOff);
    last_save_ = run.seconds;
  }
}

void Recorder::learn(const RunRecord& run, AttemptId attempt) {
  for (const auto& [test, sample] : history::samples_from(run, attempt))
    history_.add({run.tests[test].listed.name, run.tests[test].listed.occurrence}, sample);
}

void Recorder::flush_journal() {
  for (journal::Writer& journal : journals_) {
    if (const auto flushed = journal.flush(); !flushed) {
      warn_once_("disk", flushed.error().message + "; logs and journal are incomplete, verdicts are not affected");
    }
  }
}

}  // namespace testberth::run
