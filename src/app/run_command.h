#pragma once

#include "app/ending.h"
#include "app/options.h"

namespace testberth::app {

Ending run_or_list(const Options& options);

}  // namespace testberth::app
