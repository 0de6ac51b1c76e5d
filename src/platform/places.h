// Where this system keeps things. Each is found by the variables given, and not by our own.
#pragma once

#include <filesystem>

#include "base/error.h"
#include "platform/environment.h"

namespace testberth::platform {

std::filesystem::path temporary_files_folder(const Environment& environment);

// A new private folder in that one.
Result<std::filesystem::path> make_temporary_folder(const Environment& environment);

// For what testberth remembers for this user. Empty if the user has no home.
std::filesystem::path usual_state_folder(const Environment& environment);

// The same for every user and job on the machine.
std::filesystem::path usual_ledger_folder();

}  // namespace testberth::platform
