// A test that skips or falls back for want of memory exits with 0, and has not tested what it should.
#pragma once

#include <string_view>

#include "explain/cause_rules.h"
#include "model/outcome.h"

namespace testberth::judge {

// A lack of memory in the output of a test that passed. It `gave_up` if words of a skip or a fallback stand close by.
Evidence lack_behind_pass(std::string_view output, explain::CauseRules& rules);

}  // namespace testberth::judge
