#include "suite/selection.h"

#include <algorithm>

#include "base/regex_matcher.h"
#include "suite/dependencies.h"
#include "suite/index_filter.h"
#include "suite/input_file.h"

namespace testberth::suite {
namespace {

using Matchers = std::vector<RegexMatcher>;
using Names = std::set<std::string>;

bool each_matches_one(Matchers& matchers, const std::vector<std::string>& texts) {
  return std::ranges::all_of(matchers, [&](RegexMatcher& matcher) {
    return std::ranges::any_of(texts, [&](const std::string& text) { return matcher.search(text); });
  });
}

bool any_matches(Matchers& matchers, const std::string& text) {
  return std::ranges::any_of(matchers, [&](RegexMatcher& matcher) { return matcher.search(text); });
}

struct CompiledFilters {
  Matchers include;
  Matchers exclude;
  Matchers include_labels;
  Matchers exclude_labels;
  Matchers without_setups;
  Matchers without_cleanups;
  std::optional<Expression> expression;

  static Result<> add(Matchers& matchers, std::string_view flag, const std::vector<std::string>& patterns) {
    for (const std::string& pattern : patterns) {
      if (pattern.empty()) continue;
      auto regex = Regex::compile(pattern);
      if (!regex) return fail("{}: {}", flag, regex.error().message);
      matchers.emplace_back(std::move(*regex));
    }
    return {};
  }

  static Result<CompiledFilters> from(const Filters& filters) {
    CompiledFilters compiled;
    TRY(add(compiled.include, "-R", {filters.include}));
    TRY(add(compiled.exclude, "-E", {filters.exclude}));
    TRY(add(compiled.include_labels, "-L", filters.include_labels));
    TRY(add(compiled.exclude_labels, "-LE", filters.exclude_labels));
    TRY(add(compiled.without_setups, "-FA or -FS", {filters.without_any_fixtures, filters.without_setups}));
    TRY(add(compiled.without_cleanups, "-FA or -FC", {filters.without_any_fixtures, filters.without_cleanups}));
    if (filters.expression.empty()) return compiled;
    auto expression = Expression::parse(filters.expression);
    if (!expression) return fail("--select, {}", expression.error().message);
    compiled.expression = std::move(*expression);
    return compiled;
  }

  bool patterns_select(const Test& test) {
    return (include.empty() || any_matches(include, test.name)) && !any_matches(exclude, test.name) &&
           each_matches_one(include_labels, test.labels) &&
           (exclude_labels.empty() || !each_matches_one(exclude_labels, test.labels));
  }
};

Result<Names> names_in(const std::string& file) {
  TRY_LET(text, file.empty() ? std::string() : read_input_file(file));
  Names names;
  for (const std::string_view line : split(text, '\n')) names.insert({std::string(line), std::string(trim(line))});
  return names;
}

// -I counts among the tests that the patterns select, or with -U among all.
Result<std::vector<bool>> ctests_choice(const std::vector<Test>& tests, const Filters& filters,
                                        CompiledFilters& compiled) {
  std::vector<bool> selected;
  selected.reserve(tests.size());
  for (const Test& test : tests)
    selected.push_back(filters.only_names ? filters.only_names->contains(test.name.substr(0, test.name.find('\n')))
                                          : compiled.patterns_select(test));
  if (filters.only_names) return selected;
  TRY_LET(places, places_in(filters.indexes, filters.is_union ? tests.size()
                                                              : static_cast<size_t>(std::count(selected.begin(),
                                                                                               selected.end(), true))));
  TRY_LET(wanted, names_in(filters.names_file));
  TRY_LET(unwanted, names_in(filters.excluded_names_file));
  size_t place = 0;
  for (TestId id = 0; id < tests.size(); ++id) {
    const std::string& name = tests[id].name;
    const bool by_place = filters.is_union ? selected[id] || places[id + 1] : selected[id] && places[++place];
    selected[id] = by_place && (filters.names_file.empty() || wanted.contains(name)) && !unwanted.contains(name);
  }
  return selected;
}

void add_fixtures(const std::vector<Test>& tests, CompiledFilters& compiled, std::vector<bool>& selected) {
  FixtureIndex setups = index_fixtures(tests, &Test::fixtures_setup);
  FixtureIndex cleanups = index_fixtures(tests, &Test::fixtures_cleanup);
  std::erase_if(setups, [&](const auto& entry) { return any_matches(compiled.without_setups, entry.first); });
  std::erase_if(cleanups, [&](const auto& entry) { return any_matches(compiled.without_cleanups, entry.first); });
  std::vector<TestId> pending;
  for (TestId id = 0; id < tests.size(); ++id) {
    if (selected[id]) pending.push_back(id);
  }
  while (!pending.empty()) {
    const Test& test = tests[pending.back()];
    pending.pop_back();
    if (test.disabled) continue;
    for (const FixtureIndex* index : {&setups, &cleanups}) {
      for (const TestId id : tests_of_fixtures(*index, test.fixtures_required)) {
        if (!selected[id]) pending.push_back(id);
        selected[id] = true;
      }
    }
  }
}

}  // namespace

Result<> check_patterns(const Filters& filters) {
  TRY(CompiledFilters::from(filters));
  return {};
}

Result<std::vector<Test>> select_tests(std::vector<Test> tests, const Filters& filters,
                                       const std::vector<std::string>& ignored, const Expect& expect) {
  TRY_LET(compiled, CompiledFilters::from(filters));
  // To ctest, a test that -E drops when there is no -R was never added: it has no number, and no fixture brings it
  // back.
  const Names ignored_names(ignored.begin(), ignored.end());
  std::erase_if(tests, [&](const Test& test) {
    return ignored_names.contains(test.name) || (filters.include.empty() && any_matches(compiled.exclude, test.name));
  });
  TRY_LET(selected, ctests_choice(tests, filters, compiled));
  for (TestId id = 0; id < tests.size(); ++id) {
    tests[id].number = static_cast<int>(id) + 1;
    if (filters.finished.contains(tests[id].number)) selected[id] = false;
    if (selected[id] && compiled.expression) selected[id] = compiled.expression->selects(tests[id], expect);
  }
  add_fixtures(tests, compiled, selected);

  std::erase_if(tests, [&](const Test& test) { return !selected[static_cast<size_t>(test.number - 1)]; });
  TRY(resolve_dependencies(tests));
  return tests;
}

std::vector<std::string> label_warnings(const std::vector<Test>& tests, const Filters& filters) {
  Names known;
  for (const Test& test : tests) known.insert(test.labels.begin(), test.labels.end());
  std::vector<std::string> warnings;
  const auto warn = [&](const std::string& label) {
    warnings.push_back(
        fmt::format("no test has the label '{}'{}", label, suggestion(label, {known.begin(), known.end()})));
  };
  for (const std::string& pattern : filters.include_labels) {
    Matchers matcher;
    if (CompiledFilters::add(matcher, "", {pattern}) && !each_matches_one(matcher, {known.begin(), known.end()}))
      warn(pattern);
  }
  for (const std::string& label : Expression::parse(filters.expression).value_or(Expression()).labels) {
    if (!known.contains(label)) warn(label);
  }
  return warnings;
}

}  // namespace testberth::suite
