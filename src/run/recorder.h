#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "history/history.h"
#include "journal/journal.h"
#include "model/run_record.h"
#include "run/request.h"
#include "run/run_folder.h"

namespace testberth::run {

// What a run reads from earlier ones and leaves to later ones: the history, the journal and the logs. A part that
// cannot be written costs a warning, and the run goes on without it.
class Recorder {
 public:
  using Warn = std::function<void(std::string_view topic, const std::string& message)>;

  Recorder(const Request& request, Warn warn_once);

  // The tests, with what the history knows of each.
  std::vector<ListedTest> list(const std::vector<Test>& tests);

  // Empty if there is no place for it.
  [[nodiscard]] std::string log(const Test& test, size_t attempt_number) const;

  [[nodiscard]] std::filesystem::path folder() const { return folder_ ? folder_->path() : ""; }

  // `run` has the event applied already.
  void store(const RunRecord& run, const Event& event);
  void flush_journal();

 private:
  void add_journal(const std::filesystem::path& path);
  void learn(const RunRecord& run, AttemptId attempt);

  Warn warn_once_;
  history::History& history_;
  std::function<void(const TestRecord&)> on_decided_;
  std::optional<RunFolder> folder_;
  std::vector<journal::Writer> journals_;

  Seconds last_save_ = 0;
};

}  // namespace testberth::run
