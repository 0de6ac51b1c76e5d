#pragma once

#include "cli/commands.h"

namespace testberth::cli {

// testberth budget [accept [NAME|JOURNAL...] | propose]
Ending budget_command(Options options);

}  // namespace testberth::cli
