#pragma once

#include "suite/settings.h"

namespace testberth::suite {

// One [[budgets]] entry. The keys of a table of growth come as "growth.time".
Result<Budget> budget_from(const std::vector<Setting>& keys, const std::string& place);

}  // namespace testberth::suite
