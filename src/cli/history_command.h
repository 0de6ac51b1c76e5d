#pragma once

#include "cli/options.h"

namespace testberth::cli {

// testberth history [show|export|import|forget|prune|resources] ...
Result<> history_command(Options options);

}  // namespace testberth::cli
