#pragma once

#include <string>

#include "app/options.h"
#include "base/error.h"
#include "explain/cause_rules.h"

namespace testberth::app {

// Prints the causes of failure in a log. With no log, or "-", it reads the standard input.
Result<> explain_log(const Options& options);

// The built-in rules, after those of --rules.
Result<explain::CauseRules> read_rules(const Options& options);

}  // namespace testberth::app
