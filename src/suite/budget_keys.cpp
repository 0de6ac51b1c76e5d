#include "suite/budget_keys.h"

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "suite/test_keys.h"

namespace testberth::suite {
namespace {

std::vector<Measure> measures_of(Budgeted kind) {
  if (kind == Budgeted::kFile) return {Measure::kSize};
  if (kind == Budgeted::kCompile) return {Measure::kHostMemory, Measure::kTime, Measure::kSize};
  return {Measure::kGpuMemory, Measure::kHostMemory, Measure::kTime, Measure::kOutput};
}

std::optional<Budgeted> kind_named_by(std::string_view key) {
  return key.ends_with('s') ? value_named<Budgeted>(key.substr(0, key.size() - 1)) : std::nullopt;
}

Result<Measure> measure_named(std::string_view name, Budgeted kind) {
  std::vector<std::string_view> names;
  for (const Measure measure : measures_of(kind)) {
    if (name_of(measure) == name) return measure;
    names.push_back(name_of(measure));
  }
  const std::string offered = join({names.begin(), names.end()}, ", ");
  names.insert(names.end(), {"growth", "warn", "configuration"});
  return fail("a budget for {}s has no '{}', but {}, growth, warn and configuration{}", name_of(kind), name, offered,
              suggestion(name, names));
}

// Not a size, since a thing may be allowed to grow by more than all of itself.
Result<double> parse_growth(std::string_view text) {
  const std::string_view given = trim(text);
  double percent = -1;
  const char* end = std::from_chars(given.data(), given.data() + given.size(), percent, std::chars_format::fixed).ptr;
  if (trim({end, given.data() + given.size()}) == "%" && percent >= 0 && percent < 1e9) return percent / 100;
  return fail("'{}' is not a growth; write one like \"25%\"", text);
}

Result<SizeSpec> parse_budget_limit(std::string_view text, Budgeted kind, Measure measure) {
  if (measure == Measure::kTime) return parse_duration(text).map([](Seconds limit) { return SizeSpec{limit, false}; });
  TRY_LET(limit, parse_size(text));
  const bool has_capacity =
      measure == Measure::kHostMemory || (measure == Measure::kGpuMemory && kind == Budgeted::kTest);
  if (limit.is_share && !has_capacity)
    return fail("{} needs an amount; for a share of its old figure, write growth = \"{}\"", name_of(measure), text);
  return limit;
}

Result<> set_budget_key(Budget& budget, std::string_view key, const std::string& value) {
  if (kind_named_by(key)) {
    if (trim(value).empty()) return fail("{} is empty", key);
    if (budget.kind != Budgeted::kTest) return {};
    const auto expression = Expression::parse(value);
    if (!expression) return fail("tests, {}", expression.error().message);
    if (expression->compares)
      return fail("a budget cannot choose tests by a figure, since one that grew would leave it");
  } else if (key == "warn") {
    TRY_LET(only_warns, parse_switch(value));
    budget.only_warns = only_warns;
  } else if (key == "configuration") {
    budget.configuration = to_lower(trim(value));
  } else if (key == "growth") {
    TRY_LET(growth, parse_growth(value));
    for (const Measure measure : measures_of(budget.kind)) budget.growth[measure] = growth;
  } else if (key.starts_with("growth.")) {
    TRY_LET(measure, measure_named(key.substr(key.find('.') + 1), budget.kind));
    TRY_LET(growth, parse_growth(value));
    budget.growth[measure] = growth;
  } else {
    TRY_LET(measure, measure_named(key, budget.kind));
    TRY_LET(limit, parse_budget_limit(value, budget.kind, measure));
    budget.limits[measure] = limit;
  }
  return {};
}

}  // namespace

Result<Budget> budget_from(const std::vector<Setting>& keys, const std::string& place) {
  Budget budget{.place = place};
  int subjects = 0;
  for (const Setting& setting : keys) {
    const auto kind = kind_named_by(setting.key);
    if (!kind) continue;
    budget.kind = *kind;
    budget.pattern = setting.value;
    ++subjects;
  }
  if (subjects != 1) return fail("{}: a budget needs exactly one of tests, steps, compiles and files", place);
  for (const Setting& setting : keys) {
    const Result<> set = set_budget_key(budget, setting.key, setting.value);
    if (!set) return fail("{}: {}", setting.place, set.error().message);
  }
  if (budget.limits.empty() && budget.growth.empty())
    return fail("{}: this budget limits nothing; give it {} or growth", place,
                name_of(measures_of(budget.kind).front()));
  return budget;
}

}  // namespace testberth::suite
