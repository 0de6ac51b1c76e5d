#pragma once

#include <string>

#include "core/error.h"
#include "judge/cause_rules.h"

namespace testberth::cli {

// Prints the causes of failure in a log. An empty path, or "-", is the standard input.
Result<> explain(const std::string& log_path, bool as_json, judge::CauseRules& rules);

}  // namespace testberth::cli
