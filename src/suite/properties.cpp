#include "suite/properties.h"

#include <algorithm>
#include <map>
#include <set>
#include <string_view>

#include "suite/cmake_values.h"

namespace testberth::suite {
namespace {

using Setter = void (*)(Test&, const std::string&);

template <std::vector<std::string> Test::*kList>
void append(Test& test, const std::string& value) {
  std::ranges::move(split_list(value), std::back_inserter(test.*kList));
}

template <std::vector<std::string> Test::*kSet>
void insert(Test& test, const std::string& value) {
  append<kSet>(test, value);
  std::vector<std::string>& set = test.*kSet;
  std::ranges::sort(set);
  set.erase(std::unique(set.begin(), set.end()), set.end());
}

template <bool Test::*kFlag>
void set_flag(Test& test, const std::string& value) {
  test.*kFlag = is_on(value);
}

void set_timeout(Test& test, const std::string& value) {
  const Seconds seconds = leading_number(value);
  test.timeout = seconds >= 0 ? std::optional(seconds) : std::nullopt;
}

void set_skip_return_code(Test& test, const std::string& value) {
  const double code = leading_number(value);
  test.skip_return_code = code >= 0 && code < 256 ? std::optional(static_cast<int>(code)) : std::nullopt;
}

void set_processors(Test& test, const std::string& value) {
  test.processors = static_cast<int>(std::clamp(leading_number(value), 1.0, 1e6));
}

const std::map<std::string_view, Setter>& setters() {
  static const std::map<std::string_view, Setter> kSetters{
      {"COST", [](Test& test, const std::string& value) { test.cost = leading_number(value); }},
      {"DEPENDS", append<&Test::depends>},
      {"DISABLED", set_flag<&Test::disabled>},
      {"ENVIRONMENT", append<&Test::environment>},
      {"ENVIRONMENT_MODIFICATION", append<&Test::environment_modification>},
      {"FAIL_REGULAR_EXPRESSION", append<&Test::fail_patterns>},
      {"FIXTURES_CLEANUP", insert<&Test::fixtures_cleanup>},
      {"FIXTURES_REQUIRED", insert<&Test::fixtures_required>},
      {"FIXTURES_SETUP", insert<&Test::fixtures_setup>},
      {"LABELS", insert<&Test::labels>},
      {"PASS_REGULAR_EXPRESSION", append<&Test::pass_patterns>},
      {"PROCESSORS", set_processors},
      {"REQUIRED_FILES", append<&Test::required_files>},
      {"RESOURCE_GROUPS", [](Test& test, const std::string& value) { test.has_resource_groups = !value.empty(); }},
      {"RESOURCE_LOCK", insert<&Test::resource_locks>},
      {"RUN_SERIAL", set_flag<&Test::run_serial>},
      {"SKIP_REGULAR_EXPRESSION", append<&Test::skip_patterns>},
      {"SKIP_RETURN_CODE", set_skip_return_code},
      {"TIMEOUT", set_timeout},
      {"WILL_FAIL", set_flag<&Test::will_fail>},
      {"WORKING_DIRECTORY", [](Test& test, const std::string& value) { test.directory = value; }},
  };
  return kSetters;
}

bool is_unsupported(const std::string& name, const std::string& value) {
  static const std::set<std::string_view> kNames{"GENERATED_RESOURCE_SPEC_FILE", "TIMEOUT_AFTER_MATCH",
                                                 "TIMEOUT_SIGNAL_GRACE_PERIOD", "TIMEOUT_SIGNAL_NAME"};
  return kNames.contains(name) || name.starts_with("TESTBERTH_") || (name == "PROCESSOR_AFFINITY" && is_on(value));
}

}  // namespace

void set_property(Test& test, const std::string& name, const std::string& value) {
  if (const auto setter = setters().find(name); setter != setters().end()) {
    setter->second(test, value);
  } else if (is_unsupported(name, value)) {
    test.unsupported.push_back(name);
  }
}

}  // namespace testberth::suite
