#include "app/budget_check.h"

#include <algorithm>

#include "app/build_record.h"
#include "devices/host_memory.h"
#include "suite/path_pattern.h"

namespace testberth::app {
namespace {

using Figures = std::vector<budgets::Figure>;

void append_figures(Figures& all, Figures more) {
  std::ranges::move(more, std::back_inserter(all));
}

Figures figures_of_tests(const Budget& budget, const RunRecord& run) {
  std::map<int, std::vector<const TestRecord*>> by_number;
  for (const TestRecord& test : run.tests) by_number[test.listed.number].push_back(&test);
  const auto expression = suite::Expression::parse(budget.pattern);
  Figures figures;
  for (const auto& [number, parts] : by_number) {
    const ListedTest& listed = parts.front()->listed;
    const Test test{.name = listed.ctest_name(), .labels = listed.labels};
    if (expression && expression->selects(test, nullptr)) append_figures(figures, budgets::figures_of(run, parts));
  }
  return figures;
}

Figures figures_of_steps(const Budget& budget, const RunRecord& run, Bytes host_capacity) {
  Figures figures;
  for (const Step& step : run.began.steps) {
    if (suite::name_matches(budget.pattern, step.name))
      append_figures(figures, budgets::figures_of(step, host_capacity));
  }
  return figures;
}

Figures figures_of_compiles(const Budget& budget, const std::vector<Compile>& compiles, HistoryStore& store,
                            Bytes host_capacity) {
  Figures figures;
  for (const Compile& compile : compiles) {
    const std::string& subject = suite::path_matches(budget.pattern, compile.source) ? compile.source : compile.product;
    if (!suite::path_matches(budget.pattern, subject)) continue;
    // The newest sample is the compile that is being judged.
    std::vector<history::Sample> earlier =
        store.history(Role::kCompile).samples(history::TestKey{compile.product})[{compile.product}];
    if (!earlier.empty()) earlier.erase(earlier.begin());
    const std::vector<Profile> usual = history::profiles_from(earlier);
    append_figures(figures,
                   budgets::figures_of(compile, subject, usual.empty() ? nullptr : usual.data(), host_capacity));
  }
  return figures;
}

Result<Figures> figures_of_files(const Budget& budget, const std::string& folder) {
  TRY_LET(files, suite::files_matching(budget.pattern, folder));
  if (files.empty()) return fail("it matches no file in {}", folder);
  Figures figures;
  for (const auto& [path, size] : files) figures.push_back(budgets::size_of_file(path, size));
  // A package has its version in its name, and must not escape its history with each release.
  for (budgets::Figure& figure : figures) {
    if (budget.pattern.find_first_of("*?[") != std::string::npos) figure.alias = budget.pattern;
    figure.is_sole = figures.size() == 1;
  }
  return figures;
}

// A budget that cannot be checked must not pass for one that holds.
Finding unchecked(const Budget& budget, const std::string& why, const std::string& advice) {
  return {FindingKind::kOverBudget, budget.pattern,
          fmt::format("It is an error that this budget ({}) cannot be checked: {}.", budget.place, why), advice,
          !budget.only_warns};
}

}  // namespace

budgets::BudgetVerdict try_budgets(const std::vector<Budget>& budgets, const RunRecord& run,
                                   const std::vector<Compile>& compiles, HistoryStore& store) {
  const suite::Workspace& workspace = store.workspace();
  const Options& options = store.options();
  const Bytes host_capacity =
      run.devices.empty() ? devices::open_host_memory()->device().bytes : run.devices[kHost].device.bytes;
  std::vector<budgets::Covered> all;
  std::vector<Finding> errors;
  std::vector<std::string> warnings;
  for (const Budget& budget : budgets) {
    if (!budget.configuration.empty() && budget.configuration != workspace.build_type) continue;
    Figures& figures = all.emplace_back(budgets::Covered{budget}).figures;
    if (budget.kind == Budgeted::kTest) {
      figures = figures_of_tests(budget, run);
    } else if (budget.kind == Budgeted::kStep) {
      figures = figures_of_steps(budget, run, host_capacity);
    } else if (budget.kind == Budgeted::kCompile) {
      figures = figures_of_compiles(budget, compiles, store, host_capacity);
      // Whoever builds without the launcher must still be able to run the tests.
      if (compiles.empty() && options.command != Command::kBudget) {
        warnings.push_back(
            fmt::format("{}: no compile went through `testberth launch`, so this budget is not checked", budget.place));
      } else if (figures.empty()) {
        errors.push_back(
            unchecked(budget, "it matches no compile that went through `testberth launch`",
                      "Give a source's path from the source folder, or a product's from the build folder."));
      }
    } else if (auto files = figures_of_files(budget, workspace.directory)) {
      figures = std::move(*files);
    } else if (!run.interrupted) {
      errors.push_back(unchecked(budget, files.error().message, "Build what it is for, or correct the pattern."));
    }
    if (store.is_file_unreadable() && !budget.growth.empty() && !figures.empty())
      errors.push_back(unchecked(budget, "its accepted figures are in " + options.history_file, "Repair that file."));
  }
  budgets::BudgetWords words{workspace.build_type};
  for (const auto& [flag, value] : {std::pair{"--test-dir", options.test_dir == "." ? "" : options.test_dir},
                                    {"-C", options.configuration},
                                    {"--settings", options.settings_file},
                                    {"--history", options.history_file}}) {
    if (!value.empty()) words.accept_command += fmt::format(" {} {}", flag, value);
  }
  budgets::BudgetVerdict verdict = budgets::judge_budgets(all, store.baselines(), words);
  if (store.is_file_unreadable()) verdict.baselines.clear();
  verdict.findings.insert(verdict.findings.begin(), errors.begin(), errors.end());
  verdict.warnings.insert(verdict.warnings.begin(), warnings.begin(), warnings.end());
  return verdict;
}

BudgetsChecked record_verdict(budgets::BudgetVerdict verdict, HistoryStore& store) {
  for (const std::string& warning : verdict.warnings) store.warn(warning);
  BudgetsChecked checked{std::move(verdict.findings)};
  const Baselines in_file = history::baselines_in(store.file(), store.workspace().build_type);
  const Baselines stored = store.history().baselines();
  Baselines changed;
  for (const auto& [key, figure] : verdict.baselines) {
    const auto figure_in = [&key = key](const Baselines& baselines) {
      return baselines.contains(key) ? std::optional(baselines.at(key)) : std::nullopt;
    };
    if (figure_in(in_file) != figure) checked.baselines.push_back({key, figure, figure_in(in_file)});
    if (figure_in(stored) != figure) changed[key] = figure;
  }
  store.history().change_baselines(changed);
  return checked;
}

std::function<BudgetsChecked(const RunRecord&)> budget_checker(const std::vector<Budget>& budgets,
                                                               HistoryStore& store) {
  if (budgets.empty()) return nullptr;
  return [&budgets, &store](const RunRecord& run) {
    const bool needs_compiles = std::ranges::count(budgets, Budgeted::kCompile, &Budget::kind) > 0;
    const std::vector<Compile> compiles = needs_compiles ? compiles_in(store.workspace()) : std::vector<Compile>();
    return record_verdict(try_budgets(budgets, run, compiles, store), store);
  };
}

}  // namespace testberth::app
