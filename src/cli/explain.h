#pragma once

#include <string>

#include "base/error.h"
#include "cli/options.h"
#include "explain/cause_rules.h"

namespace testberth::cli {

// Prints the causes of failure in a log. With no log, or "-", it reads the standard input.
Result<> explain(const Options& options);

// The built-in rules, after those of --rules.
Result<explain::CauseRules> read_rules(const Options& options);

}  // namespace testberth::cli
