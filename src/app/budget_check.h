// Finds what each budget is on, has it judged, and keeps the baselines.
#pragma once

#include <functional>
#include <vector>

#include "app/history_store.h"
#include "budgets/budgets.h"

namespace testberth::app {

// Against the run's tests, steps and compiles, and the build folder's files as they are now. Nothing is stored.
budgets::BudgetVerdict try_budgets(const std::vector<Budget>& budgets, const RunRecord& run,
                                   const std::vector<Compile>& compiles, HistoryStore& store);

// Gives the verdict's warnings and stores its baselines in the database. The result has those for the file.
BudgetsChecked record_verdict(budgets::BudgetVerdict verdict, HistoryStore& store);

// Both, for the end of a run. Null if there are no budgets.
std::function<BudgetsChecked(const RunRecord&)> budget_checker(const std::vector<Budget>& budgets, HistoryStore& store);

}  // namespace testberth::app
