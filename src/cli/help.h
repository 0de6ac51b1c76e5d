#pragma once

#include <string>

#include "cli/subcommands.h"

namespace testberth::cli {

// What --help prints: of one command, or else the short form or all flags.
std::string help_text(const Options& options);

// "-j, --parallel [N]".
std::string usage_of(const Flag& flag);

}  // namespace testberth::cli
