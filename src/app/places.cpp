#include "app/places.h"

#include "base/paths.h"
#include "platform/places.h"

namespace testberth::app {

std::filesystem::path state_folder(const Environment& environment) {
  const std::string own = value_of(environment, "TESTBERTH_STATE_DIR");
  std::error_code ignored;
  return own.empty() ? platform::usual_state_folder(environment) : std::filesystem::absolute(own, ignored);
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
  return own.empty() ? path_text(platform::usual_ledger_folder()) : own;
}

}  // namespace testberth::app
