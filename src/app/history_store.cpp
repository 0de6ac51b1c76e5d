#include "app/history_store.h"

#include "app/places.h"
#include "history/file_update.h"
#include "history/run_lines.h"

namespace testberth::app {

HistoryStore::HistoryStore(const Options& options, const suite::Workspace& workspace, history::History::Warn warn)
    : options_(options), workspace_(workspace), warn_(std::move(warn)) {
  if (options.history_file.empty()) return;
  auto file = history::read_history_file(options.history_file);
  is_file_unreadable_ = !file;
  if (file) file_ = std::move(*file);
  if (!file) warn_(file.error().message + "; the file is neither used nor changed");
}

bool HistoryStore::can_update_file() const {
  if (options_.history_file.empty() || is_file_unreadable_) return false;
  const Result<> changeable = history::check_changeable(options_.history_file);
  if (!changeable) warn_(changeable.error().message);
  return changeable.has_value();
}

history::History HistoryStore::database(Role role, const std::string& configuration) const {
  if (options_.is_worker()) return {"", "", "", warn_, role};  // it may be on NFS
  return open_database(options_.environment, role, workspace_.project, configuration, warn_);
}

history::History& HistoryStore::history(Role role) {
  if (!histories_.contains(role)) {
    histories_.emplace(role, database(role, workspace_.build_type))
        .first->second.start_from(history::profiles_in(file_, workspace_.build_type, role));
  }
  return histories_.at(role);
}

Baselines HistoryStore::baselines() {
  Baselines all = history::baselines_in(file_, workspace_.build_type);
  all.merge(history().baselines());
  return all;
}

Result<> HistoryStore::change_baselines(const Baselines& set) {
  if (!options_.history_file.empty()) {
    TRY(history::change_file(options_.history_file, [&](history::HistoryFile& file) {
      for (const auto& [key, figure] : set)
        file[history::line_of(key, workspace_.build_type)].accepted[key.measure] = figure;
    }));
  }
  history().change_baselines(set);
  return {};
}

std::vector<Step> HistoryStore::with_usual_figures(std::vector<Step> steps) const {
  for (Step& step : steps) {
    const auto line = file_.find({workspace_.build_type, std::string(name_of(Role::kStep)), {step.name}});
    if (line != file_.end() && !line->second.profiles.empty()) add_usual_figures(step, line->second.profiles.front());
  }
  return steps;
}

Result<> update_history_file(const Options& options, const RunRecord& run) {
  if (options.history_file.empty()) return {};
  return history::change_file(options.history_file, [&](history::HistoryFile& file) { history::add_run(file, run); });
}

}  // namespace testberth::app
