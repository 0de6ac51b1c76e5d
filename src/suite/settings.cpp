#include "suite/settings.h"

#include <toml++/toml.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/parsing.h"
#include "base/paths.h"
#include "suite/budget_keys.h"
#include "suite/input_file.h"
#include "suite/test_keys.h"
#include "suite/toml_limits.h"

namespace testberth::suite {
namespace {

std::string place_of(const toml::source_region& region) {
  return fmt::format("{}:{}:{}", region.path ? *region.path : "", region.begin.line, region.begin.column);
}

// Of an array or of one string, with semicolons between the items, and `escape` in front of their own.
Result<std::string> list_of(const std::string& key, const toml::node& node, std::string_view escape) {
  std::string list;
  const size_t count = node.is_array() ? node.as_array()->size() : 1;
  for (size_t place = 0; place < count; ++place) {
    const toml::node& item = node.is_array() ? (*node.as_array())[place] : node;
    if (!item.is_string()) return fail("{}: {} is a list of strings", place_of(item.source()), key);
    if (place > 0) list += ';';
    for (const char c : item.value_or(std::string())) (list += c == ';' ? escape : "") += c;
  }
  return list;
}

Result<Setting> setting_of(const toml::key& key, const toml::node& node) {
  Setting setting{.key = to_lower(key.str()), .place = place_of(key.source())};
  std::ranges::replace(setting.key, '_', '-');
  if (setting.key == "requires" && node.is_array()) {
    TRY(assign(setting.value, list_of(setting.key, node, "")));
  } else if (setting.key == "locks" || setting.key == "depends") {
    TRY(assign(setting.value, list_of(setting.key, node, "\\")));
  } else if (node.is_string()) {
    setting.value = node.value_or("");
  } else if (node.is_boolean()) {
    setting.value = node.value_or(false) ? "true" : "false";
  } else if (node.is_number()) {
    setting.value = fmt::format("{}", node.value_or(0.0));
  } else {
    return fail("{}: {} must be a string, a number, true or false{}", setting.place, key.str(),
                suggestion(key.str(), {"tests", "budgets", "env"}));
  }
  return setting;
}

Result<> check_templates(const Setting& variable) {
  const std::string& text = variable.value;
  for (size_t at = 0; (at = text.find("{gpu_", at)) != std::string::npos; ++at) {
    const std::string name = text.substr(at, text.find('}', at) - at + 1);
    if (name != "{gpu_bytes}" && name != "{gpu_mib}" && name != "{gpu_fraction}") {
      return fail("{}: {} is not one of {{gpu_bytes}}, {{gpu_mib}}, {{gpu_fraction}}", variable.place, name);
    }
  }
  return {};
}

Result<TestSettings> entry_of(const toml::table& table) {
  TestSettings entry;
  for (const auto& [key, node] : table) {
    if (key == "env" && node.is_table()) {
      for (const auto& [name, value] : *node.as_table()) {
        TRY_LET(variable, setting_of(name, value));
        TRY(check_templates(variable));
        entry.environment.push_back(fmt::format("{}={}", name.str(), variable.value));
      }
      continue;
    }
    TRY_LET(setting, setting_of(key, node));
    Test trial;  // so that a mistake is found even if no test is selected
    const Result<> valid = setting.key == "select" ? Result<>() : set_test_key(trial, setting.key, setting.value);
    if (!valid) return fail("{}: {}", setting.place, valid.error().message);
    (setting.key == "select" ? entry.select : entry.keys.emplace_back()) = std::move(setting);
  }
  return entry;
}

Result<Budget> budget_of(const toml::table& table, const std::filesystem::path& file) {
  std::vector<Setting> keys;
  for (const auto& [key, node] : table) {
    if (to_lower(key.str()) != "growth" || !node.is_table()) {
      TRY_LET(setting, setting_of(key, node));
      keys.push_back(std::move(setting));
      continue;
    }
    for (const auto& [measure, share] : *node.as_table()) {
      TRY_LET(setting, setting_of(measure, share));
      keys.push_back({"growth." + setting.key, setting.value, setting.place});
    }
  }
  return budget_from(keys, fmt::format("{}:{}", file.filename().string(), table.source().begin.line));
}

Result<Settings> settings_of(const toml::table& file, const std::filesystem::path& path) {
  Settings settings;
  for (const auto& [key, node] : file) {
    const std::string name = to_lower(key.str());
    if (name != "tests" && name != "budgets") {
      TRY_LET(setting, setting_of(key, node));
      // It is committed beside the settings, and must be found from every build folder.
      if (setting.key == "history" && !setting.value.empty())
        setting.value = path_text(path.parent_path() / setting.value);
      settings.flags.push_back(std::move(setting));
      continue;
    }
    if (!node.is_array_of_tables()) return fail("{}: write [[{}]], with two brackets", place_of(key.source()), name);
    for (const toml::node& table : *node.as_array()) {
      if (name == "tests") {
        TRY_LET(entry, entry_of(*table.as_table()));
        settings.tests.push_back(std::move(entry));
      } else {
        TRY_LET(budget, budget_of(*table.as_table(), path));
        settings.budgets.push_back(std::move(budget));
      }
    }
  }
  return settings;
}

void warn_of_unknown_dependencies(const TestSettings& entry, const std::vector<Test>& tests,
                                  std::vector<std::string>& warnings) {
  const auto setting = std::ranges::find(entry.keys, "depends", &Setting::key);
  Test dependant;
  if (setting == entry.keys.end() || !set_test_key(dependant, setting->key, setting->value)) return;
  std::vector<std::string_view> names;
  names.reserve(tests.size());
  for (const Test& test : tests) names.emplace_back(test.name);
  for (const std::string& name : dependant.depends) {
    if (std::ranges::count(names, name) > 0) continue;
    warnings.push_back(
        fmt::format("{}: depends names '{}', which is no test here{}", setting->place, name, suggestion(name, names)));
  }
}

// A label that this build lacks is no mistake, since settings serve many builds. A near miss is one.
void warn_of_mistaken_labels(const TestSettings& entry, const std::vector<Test>& tests,
                             std::vector<std::string>& warnings) {
  const Expression expression = Expression::parse(entry.select.value).value_or(Expression());
  std::set<std::string_view> labels;
  for (const Test& test : tests) labels.insert(test.labels.begin(), test.labels.end());
  for (const std::string& word : expression.labels) {
    if (labels.contains(word)) continue;
    const auto in_another_case = std::ranges::find(labels, to_lower(word), to_lower);
    const std::string lack = fmt::format("{}: no test has the label {}", entry.select.place, word);
    if (in_another_case != labels.end()) {
      warnings.push_back(fmt::format("{}; did you mean {}?", lack, *in_another_case));
    } else if (std::ranges::count(tests, word, &Test::name) > 0) {
      warnings.push_back(fmt::format("{}; for the test of that name, write name(^{}$)", lack, word));
    }
  }
}

}  // namespace

Result<Settings> read_settings(const std::string& file) {
  TRY_LET(text, read_input_file(file, platform::kLargestHandWritten));
  TRY(check_dotted_keys(text, file));
  try {
    return settings_of(toml::parse(text, std::string_view(file)), file);
  } catch (const toml::parse_error& error) {
    const bool is_in_a_number = error.description().find("expected digit") != std::string_view::npos;
    return fail("{}: {}{}", place_of(error.source()), error.description(),
                is_in_a_number ? "; sizes and times go in quotes" : "");
  }
}

Result<> apply_settings(const Settings& settings, const Expect& expect, std::vector<Test>& tests) {
  for (const TestSettings& entry : settings.tests) {
    const auto expression = Expression::parse(entry.select.key.empty() ? "name()" : entry.select.value);
    if (!expression) return fail("{}: select, {}", entry.select.place, expression.error().message);
    for (Test& test : tests) {
      if (!expression->selects(test, expect)) continue;
      const bool waited_for_itself = std::ranges::count(test.depends, test.name) > 0;
      for (const Setting& setting : entry.keys) TRY(set_test_key(test, setting.key, setting.value));
      // An entry may make all of a group wait for one of them.
      if (!waited_for_itself) std::erase(test.depends, test.name);
      for (const std::string& assignment : entry.environment) set_variable(test, assignment);
    }
  }
  return {};
}

std::vector<std::string> idle_settings(const Settings& settings, const std::vector<Test>& tests) {
  std::vector<std::string> warnings;
  for (const TestSettings& entry : settings.tests) {
    warn_of_unknown_dependencies(entry, tests, warnings);
    warn_of_mistaken_labels(entry, tests, warnings);
  }
  for (const Budget& budget : settings.budgets) {
    if (budget.kind != Budgeted::kTest || !budget.configuration.empty()) continue;
    const auto expression = Expression::parse(budget.pattern);
    if (expression && std::ranges::any_of(tests, [&](const Test& test) { return expression->selects(test, nullptr); }))
      continue;
    warnings.push_back(fmt::format(
        "{}: the budget for tests = '{}' is on no test; a bare word is a label, and name(REGEX) selects by name",
        budget.place, budget.pattern));
  }
  return warnings;
}

}  // namespace testberth::suite
