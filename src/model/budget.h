// The [[budgets]] of testberth.toml, and what checking them gives.
#pragma once

#include <compare>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/finding.h"
#include "model/outcome.h"

namespace testberth {

// What a budget is on. Where it is a Role too, it has that name.
enum class Budgeted { kTest, kStep, kCompile, kFile };
enum class Measure { kGpuMemory, kHostMemory, kTime, kOutput, kSize };

constexpr auto names_of(Budgeted /*type*/) {
  return std::to_array<std::string_view>({"test", "step", "compile", "file"});
}
constexpr auto names_of(Measure /*type*/) {
  return std::to_array<std::string_view>({"gpu-memory", "host-memory", "time", "output", "size"});
}

struct Budget {
  Budgeted kind = Budgeted::kTest;
  std::string pattern;                 // for tests, as for --select; otherwise with *, ** and ?
  std::string place;                   // file:line
  std::map<Measure, SizeSpec> limits;  // in seconds or bytes
  std::map<Measure, double> growth;    // 0.25 for 25%
  bool only_warns = false;
  std::string configuration;  // in lower case; empty: all
};

struct FigureKey {
  Budgeted kind = Budgeted::kTest;
  std::string name;
  int occurrence = 0;
  Measure measure = Measure::kTime;

  auto operator<=>(const FigureKey&) const = default;
};

// The figures that budgets compare with. Unlike a profile, one does not follow a figure that broke its budget.
using Baselines = std::map<FigureKey, double>;

struct NewBaseline {
  FigureKey key;
  double figure = 0;
  std::optional<double> replaces;  // so that an old journal cannot undo what was accepted since
};

// An event, so that a journal tells of broken budgets where neither the settings nor the files are at hand.
struct BudgetsChecked {
  std::vector<Finding> findings;
  std::vector<NewBaseline> baselines;  // that the run's history file lacked
};

}  // namespace testberth
