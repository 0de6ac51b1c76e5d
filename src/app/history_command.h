#pragma once

#include "app/options.h"

namespace testberth::app {

// testberth history [show|export|import|forget|prune|resources] ...
Result<> history_command(const Options& options);

}  // namespace testberth::app
