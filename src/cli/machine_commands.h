// The commands that tell of the machine.
#pragma once

#include "cli/options.h"

namespace testberth::cli {

// Loads every driver anew.
Result<> show_devices(const Options& options);

Result<> show_status(const Options& options);

}  // namespace testberth::cli
