#include "budgets/budgets.h"

#include <cmath>

#include "base/text.h"

namespace testberth::budgets {
namespace {

std::string_view words_for(const FigureKey& key) {
  if (key.measure == Measure::kGpuMemory) return "GPU memory";
  if (key.measure == Measure::kHostMemory) return "host memory";
  return key.measure == Measure::kSize && key.kind == Budgeted::kCompile ? "object size" : name_of(key.measure);
}

FigureKey alias_of(const Figure& figure) {
  return {figure.key.kind, figure.alias, 0, figure.key.measure};
}

// By more than it does from one ordinary run to the next.
bool has_moved(const Figure& figure, double value, double before) {
  const double share = figure.noise == 0 ? 1.0 / 64 : figure.key.measure == Measure::kTime ? 0.5 : 0.125;
  return std::abs(value - before) > std::max(2 * figure.noise, share * std::min(value, before));
}

std::optional<double> limit_on(const Figure& figure, const Budget& budget) {
  const auto limit = budget.limits.find(figure.key.measure);
  if (limit == budget.limits.end()) return std::nullopt;
  const double amount = limit->second.value * (limit->second.is_share ? static_cast<double>(figure.capacity) : 1);
  return figure.key.measure == Measure::kTime ? amount : std::floor(amount);
}

class BudgetJudge {
 public:
  BudgetJudge(const Baselines& known, const BudgetWords& words) : known_(known), words_(words) {}

  void check(const Covered& covered) {
    const Budget& budget = covered.budget;
    std::map<std::string_view, std::vector<std::string>> unmeasured;
    for (const Figure& figure : covered.figures) {
      const bool has_limit = budget.limits.contains(figure.key.measure);
      if (!has_limit && !budget.growth.contains(figure.key.measure)) continue;
      if (figure.value) {
        check(budget, figure, *figure.value);
      } else if (figure.is_typical && figure.key.kind != Budgeted::kCompile && (has_limit || before_of(figure))) {
        unmeasured[words_for(figure.key)].push_back(figure.subject);
      }
    }
    for (const auto& [measure, subjects] : unmeasured) {
      verdict_.warnings.push_back(fmt::format("{}: the {} of {} was not measured, so it is not checked", budget.place,
                                              measure, some_of(subjects)));
    }
  }

  BudgetVerdict finish() && {
    for (const auto& [key, standing] : standings_) settle(standing);
    verdict_.checked = standings_.size();
    return std::move(verdict_);
  }

 private:
  // Of one figure, over all the budgets that are on it.
  struct Standing {
    const Figure* figure = nullptr;
    double value = 0;
    std::string alias;
    bool is_pinned = false;  // by a growth budget, so that many small steps add up to a large one
    bool has_outgrown = false;
    bool is_over_limit = false;
    bool was_over_limit = false;
  };

  [[nodiscard]] std::optional<double> before_of(const Figure& figure) const {
    auto baseline = known_.find(figure.key);
    if (baseline == known_.end() && !figure.alias.empty()) baseline = known_.find(alias_of(figure));
    return baseline == known_.end() ? figure.usual : baseline->second;
  }

  void check(const Budget& budget, const Figure& figure, double value) {
    const std::optional<double> before = before_of(figure);
    const std::optional<double> limit = limit_on(figure, budget);
    const auto growth = budget.growth.find(figure.key.measure);
    const bool has_growth = growth != budget.growth.end();
    const double allowed = has_growth && before ? *before + std::max(*before * growth->second, figure.noise) : kNever;
    const bool is_over_limit = limit && value > *limit;
    const bool has_outgrown = value > allowed;

    Standing& standing = standings_[figure.key];
    standing.figure = &figure;
    standing.value = value;
    if (!figure.alias.empty() && figure.is_sole) standing.alias = figure.alias;
    standing.is_pinned |= has_growth;
    standing.has_outgrown |= has_outgrown;
    standing.is_over_limit |= is_over_limit && !budget.only_warns;
    standing.was_over_limit |= limit && before > limit && !budget.only_warns;
    if (!is_over_limit && !has_outgrown) return;

    const auto shown = [&](double amount) {
      const bool looks_equal = format_figure(figure.key.measure, value) ==
                               format_figure(figure.key.measure, is_over_limit ? *limit : allowed);
      if (!looks_equal) return format_figure(figure.key.measure, amount);
      return figure.key.measure == Measure::kTime ? fmt::format("{:.3f}s", amount) : fmt::format("{:.0f} B", amount);
    };
    std::string limits = is_over_limit ? shown(*limit) : "";
    if (has_outgrown)
      limits = appended(limits, ", and ", fmt::format("{} by growth of {:g}%", shown(allowed), 100 * growth->second));
    verdict_.findings.push_back(
        {FindingKind::kOverBudget, figure.subject,
         fmt::format("Its {} is {}{}, {}. The limit is {} ({}{}).", words_for(figure.key), shown(value),
                     words_.configuration.empty() ? "" : " in " + words_.configuration,
                     before ? "and was " + shown(*before) : "with no earlier figure", limits, budget.place,
                     budget.only_warns ? ", only a warning" : ""),
         is_over_limit ? "Bring it back down, or raise the limit."
                       : fmt::format("If that was meant, run `{}`.", words_.accept_command),
         !budget.only_warns});
  }

  void settle(const Standing& standing) {
    Figure figure = *standing.figure;
    if (!standing.alias.empty()) figure.alias = standing.alias;
    const auto set = [&](Baselines& baselines, double amount) {
      baselines[figure.key] = amount;
      if (!standing.alias.empty()) baselines[alias_of(figure)] = amount;
    };
    const std::optional<double> before = standing.was_over_limit ? std::nullopt : before_of(figure);
    const bool is_fit = figure.is_typical && !standing.is_over_limit;
    const bool has_changed = !before || has_moved(figure, standing.value, *before);
    if (is_fit && has_changed && !standing.has_outgrown && (!standing.is_pinned || !before)) {
      set(verdict_.baselines, standing.value);
    } else if (before) {
      set(verdict_.baselines, *before);
    }
    if (is_fit && before && standing.is_pinned && (standing.has_outgrown || has_changed))
      set(verdict_.acceptable, standing.value);
  }

  const Baselines& known_;
  const BudgetWords& words_;
  std::map<FigureKey, Standing> standings_;
  BudgetVerdict verdict_;
};

}  // namespace

BudgetVerdict judge_budgets(const std::vector<Covered>& all, const Baselines& known, const BudgetWords& words) {
  BudgetJudge judge(known, words);
  for (const Covered& covered : all) judge.check(covered);
  return std::move(judge).finish();
}

std::string format_figure(Measure measure, double figure) {
  if (measure == Measure::kTime) return format_duration(figure);
  constexpr std::array kUnits{"B", "KiB", "MiB", "GiB", "TiB"};
  size_t unit = 0;
  for (; figure >= 1024 && unit + 1 < kUnits.size(); ++unit) figure /= 1024;
  return fmt::format("{:.{}g} {}", figure, figure < 999.5 ? 3 : 4, kUnits[unit]);
}

}  // namespace testberth::budgets
