// Whether figures keep to their budgets, and what later figures will be compared with.
#pragma once

#include <string>
#include <vector>

#include "budgets/figures.h"

namespace testberth::budgets {

// A budget, and the figures of all that it is on.
struct Covered {
  Budget budget;
  std::vector<Figure> figures;
};

struct BudgetVerdict {
  std::vector<Finding> findings;
  std::vector<std::string> warnings;  // of what could not be checked
  Baselines baselines;                // of the figures that were checked, as they are from now on
  Baselines acceptable;               // the baselines that would change if these figures were accepted
  size_t checked = 0;
};

struct BudgetWords {
  std::string configuration;
  std::string accept_command = "testberth budget accept";
};

BudgetVerdict judge_budgets(const std::vector<Covered>& all, const Baselines& known, const BudgetWords& words = {});

// "12.3 MiB", "1.5s": finer than elsewhere, since a figure may be just over its limit.
std::string format_figure(Measure measure, double figure);

}  // namespace testberth::budgets
