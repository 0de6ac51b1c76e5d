#include "app/places.h"

namespace testberth::app {

std::filesystem::path state_folder(const Environment& environment) {
  const std::string own = value_of(environment, "TESTBERTH_STATE_DIR");
  const std::string xdg = value_of(environment, "XDG_STATE_HOME");
  const std::string home = value_of(environment, "HOME");
  std::error_code ignored;
  if (!own.empty()) return std::filesystem::absolute(own, ignored);
  if (xdg.starts_with('/')) return xdg + "/testberth";
  return home.starts_with('/') ? home + "/.local/state/testberth" : "";
}

std::filesystem::path database_file(const Environment& environment, Role role) {
  const std::filesystem::path folder = state_folder(environment);
  return folder.empty() ? folder : folder / (policy_of(role).has_bulk_history ? "compiles.db" : "history.db");
}

history::History open_database(const Environment& environment, Role role, const std::string& project,
                               const std::string& configuration, history::History::Warn warn) {
  // A step or a command runs before there is a build folder, or far from any.
  const bool has_project = policy_of(role).has_project;
  return {database_file(environment, role), has_project ? project : "", has_project ? configuration : "",
          std::move(warn), role};
}

std::string ledger_folder(const Environment& environment) {
  const std::string own = value_of(environment, "TESTBERTH_LEDGER_DIR");
  return own.empty() ? "/tmp/testberth-ledger" : own;  // not TMPDIR, which differs from job to job
}

}  // namespace testberth::app
