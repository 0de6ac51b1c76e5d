#pragma once

#include "app/ending.h"
#include "app/options.h"

namespace testberth::app {

// testberth budget [accept [NAME|JOURNAL...] | propose]
Ending budget_command(const Options& options);

}  // namespace testberth::app
