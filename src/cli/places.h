// Where testberth keeps what outlives a run.
#pragma once

#include <filesystem>
#include <string>
#include "core/environment.h"

namespace testberth::cli {

// Outside the build folder, so that it outlives `rm -rf build`. Empty if there is no place for it.
std::filesystem::path state_folder(const Environment& environment);

// A file in that folder, or likewise empty.
std::filesystem::path state_file(const Environment& environment, const char* name);

std::string ledger_folder(const Environment& environment);

}  // namespace testberth::cli
