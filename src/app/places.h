// Where testberth keeps what outlives a run.
#pragma once

#include <filesystem>
#include <string>

#include "history/history.h"
#include "platform/environment.h"

namespace testberth::app {

// Outside the build folder, so that it outlives `rm -rf build`. Empty if there is no place for it.
std::filesystem::path state_folder(const Environment& environment);

// Empty if there is no state folder.
std::filesystem::path database_file(const Environment& environment, Role role);

history::History open_database(const Environment& environment, Role role, const std::string& project,
                               const std::string& configuration, history::History::Warn warn);

std::string ledger_folder(const Environment& environment);

}  // namespace testberth::app
