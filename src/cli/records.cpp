#include "cli/records.h"

#include "cli/places.h"
#include "history/file_update.h"
#include "run/history_update.h"

namespace testberth::cli {

Records::Records(const Options& options, const suite::BuildTree& tree, history::History::Warn warn)
    : options_(options), tree_(tree), warn_(std::move(warn)) {
  if (options.history_file.empty()) return;
  auto file = history::read_history_file(options.history_file);
  is_file_unreadable_ = !file;
  if (file) file_ = std::move(*file);
  if (!file) warn_(file.error().message + "; the file is neither used nor changed");
}

bool Records::can_update_file() const {
  if (options_.history_file.empty() || is_file_unreadable_) return false;
  const Result<> changeable = history::check_changeable(options_.history_file);
  if (!changeable) warn_(changeable.error().message);
  return changeable.has_value();
}

history::History Records::database(Role role, const std::string& configuration) const {
  if (!options_.worker_folder.empty()) return {"", "", "", warn_, role};  // it may be on NFS

  // These run before there is a build folder, or far from any, so they belong to no project.
  if (role == Role::kStep || role == Role::kCommand)
    return {state_file(options_.environment, "history.db"), "", "", warn_, role};
  return {state_file(options_.environment, role == Role::kCompile ? "compiles.db" : "history.db"), tree_.project,
          configuration, warn_, role};
}

history::History& Records::history(Role role) {
  if (!histories_.contains(role)) {
    histories_.emplace(role, database(role, tree_.build_type))
        .first->second.start_from(history::profiles_in(file_, tree_.build_type, role));
  }
  return histories_.at(role);
}

Baselines Records::baselines() {
  Baselines all = history::baselines_in(file_, tree_.build_type);
  all.merge(history().baselines());
  return all;
}

Result<> Records::change_baselines(const Baselines& set, const std::vector<FigureKey>& dropped) {
  if (!options_.history_file.empty()) {
    TRY(history::change_file(options_.history_file, [&](history::HistoryFile& file) {
      for (const auto& [key, figure] : set)
        file[history::line_of(key, tree_.build_type)].accepted[key.measure] = figure;
      for (const FigureKey& key : dropped) file[history::line_of(key, tree_.build_type)].accepted.erase(key.measure);
    }));
  }
  history().change_baselines(set, dropped);
  return {};
}

std::vector<Step> Records::with_usual_figures(std::vector<Step> steps) const {
  for (Step& step : steps) {
    const auto line = file_.find({tree_.build_type, std::string(name_of(Role::kStep)), {step.name}});
    if (line == file_.end() || line->second.profiles.empty() || line->second.profiles.front().lower_bound) continue;
    const Profile& usual = line->second.profiles.front();
    if (!step.usual_seconds) step.usual_seconds = usual.seconds;
    if (!step.usual_output_bytes) step.usual_output_bytes = usual.output_bytes;
  }
  return steps;
}

Result<> update_history_file(const Options& options, const RunRecord& run) {
  if (options.history_file.empty() || !options.updates_history_file) return {};
  return history::change_file(options.history_file, [&](history::HistoryFile& file) { run::add_run(file, run); });
}

}  // namespace testberth::cli
