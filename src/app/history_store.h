// All that is known of one workspace's project: the databases, and the file of --history.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "app/options.h"
#include "history/history_file.h"
#include "model/run_record.h"
#include "suite/workspace.h"

namespace testberth::app {

class HistoryStore {
 public:
  // What is wrong with the file is told to `warn`, and then it counts as empty.
  HistoryStore(const Options& options, const suite::Workspace& workspace, history::History::Warn warn);

  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] const suite::Workspace& workspace() const { return workspace_; }
  [[nodiscard]] const history::HistoryFile& file() const { return file_; }
  [[nodiscard]] bool is_file_unreadable() const { return is_file_unreadable_; }
  void warn(const std::string& message) const { warn_(message); }

  // Warns if there is a file and it cannot be.
  [[nodiscard]] bool can_update_file() const;

  // The database, which falls back on the file.
  history::History& history(Role role = Role::kTest);

  // The database alone.
  [[nodiscard]] history::History database(Role role, const std::string& configuration) const;

  // The file's win, since they are what the team has accepted.
  Baselines baselines();

  // In the database, and in the file if there is one.
  Result<> change_baselines(const Baselines& set);

  // For a machine that has not run these steps before.
  [[nodiscard]] std::vector<Step> with_usual_figures(std::vector<Step> steps) const;

 private:
  const Options& options_;
  const suite::Workspace& workspace_;
  history::History::Warn warn_;
  history::HistoryFile file_;
  bool is_file_unreadable_ = false;
  std::map<Role, history::History> histories_;
};

// Adds a run, or several merged, to the file of --history if there is one.
Result<> update_history_file(const Options& options, const RunRecord& run);

}  // namespace testberth::app
