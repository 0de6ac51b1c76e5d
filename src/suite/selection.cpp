#include "suite/selection.h"

#include <algorithm>
#include <set>

#include "core/regex_matcher.h"
#include "suite/dependencies.h"

namespace testberth::suite {
namespace {

using Matchers = std::vector<RegexMatcher>;

Result<Matchers> compile(std::string_view flag, const std::vector<std::string>& patterns) {
  Matchers matchers;
  for (const std::string& pattern : patterns) {
    if (pattern.empty()) continue;
    auto regex = Regex::compile(pattern);
    if (!regex) return fail("{}: {}", flag, regex.error().message);
    matchers.emplace_back(std::move(*regex));
  }
  return matchers;
}

struct CompiledFilters {
  Matchers include;
  Matchers exclude;
  Matchers include_labels;
  Matchers exclude_labels;

  static Result<CompiledFilters> from(const Filters& filters) {
    TRY_LET(include, compile("-R", {filters.include}));
    TRY_LET(exclude, compile("-E", {filters.exclude}));
    TRY_LET(include_labels, compile("-L", filters.include_labels));
    TRY_LET(exclude_labels, compile("-LE", filters.exclude_labels));
    return CompiledFilters{std::move(include), std::move(exclude), std::move(include_labels),
                           std::move(exclude_labels)};
  }

  static bool each_matches_a_label(Matchers& matchers, const Test& test) {
    return std::ranges::all_of(matchers, [&](RegexMatcher& matcher) {
      return std::ranges::any_of(test.labels, [&](const std::string& label) { return matcher.search(label); });
    });
  }

  bool excludes_by_name(const Test& test) { return !exclude.empty() && exclude.front().search(test.name); }

  bool selects(const Test& test) {
    return (include.empty() || include.front().search(test.name)) && !excludes_by_name(test) &&
           each_matches_a_label(include_labels, test) &&
           (exclude_labels.empty() || !each_matches_a_label(exclude_labels, test));
  }
};

void add_fixtures(const std::vector<Test>& tests, std::vector<bool>& selected) {
  const FixtureIndex setups = index_fixtures(tests, &Test::fixtures_setup);
  const FixtureIndex cleanups = index_fixtures(tests, &Test::fixtures_cleanup);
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
                                       const std::vector<std::string>& ignored) {
  TRY_LET(compiled, CompiledFilters::from(filters));
  // To ctest, a test that -E drops when there is no -R was never added: it has no number, and no fixture brings it
  // back.
  if (filters.include.empty()) std::erase_if(tests, [&](const Test& test) { return compiled.excludes_by_name(test); });

  const std::set<std::string> ignored_names(ignored.begin(), ignored.end());
  std::erase_if(tests, [&](const Test& test) { return ignored_names.contains(test.name); });
  std::vector<bool> selected;
  for (Test& test : tests) {
    selected.push_back(compiled.selects(test));
    test.number = static_cast<int>(selected.size());
  }
  add_fixtures(tests, selected);

  std::erase_if(tests, [&](const Test& test) { return !selected[static_cast<size_t>(test.number - 1)]; });
  TRY(resolve_dependencies(tests));
  return tests;
}

}  // namespace testberth::suite
