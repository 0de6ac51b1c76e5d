#include "sources/ctest/properties.h"

#include <algorithm>
#include <map>
#include <set>
#include <string_view>

#include "base/text.h"
#include "suite/cmake_values.h"
#include "suite/resource_files.h"
#include "suite/test_keys.h"

namespace testberth::ctest {
namespace {

using Setter = void (*)(Test&, const std::string&);

template <std::vector<std::string> Test::*kList>
void append(Test& test, const std::string& value) {
  std::ranges::move(suite::split_list(value), std::back_inserter(test.*kList));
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
  test.*kFlag = suite::is_on(value);
}

void set_timeout(Test& test, const std::string& value) {
  const Seconds seconds = suite::leading_number(value);
  test.timeout = seconds >= 0 ? std::optional(seconds) : std::nullopt;
}

void set_skip_return_code(Test& test, const std::string& value) {
  const double code = suite::leading_number(value);
  test.skip_return_code = code >= 0 && code < 256 ? std::optional(static_cast<int>(code)) : std::nullopt;
}

void set_processors(Test& test, const std::string& value) {
  test.processors = static_cast<int>(std::clamp(suite::leading_number(value), 1.0, 1e6));
}

void set_measurement(Test& test, const std::string& value) {
  const size_t equals = value.find('=');
  test.measurements[value.substr(0, equals)] = equals == std::string::npos ? "1" : value.substr(equals + 1);
}

void set_timeout_after_match(Test& test, const std::string& value) {
  const std::vector<std::string> parts = suite::split_list(value);
  if (parts.size() != 2) {
    test.invalid = fmt::format("TIMEOUT_AFTER_MATCH expects two arguments, found {}", parts.size());
    return;
  }
  test.timeout_after_match = std::max(suite::leading_number(parts[0]), 0.0);
  append<&Test::timeout_patterns>(test, parts[1]);
}

void set_timeout_signal(Test& test, const std::string& value) {
  static const std::set<std::string_view> kNames{"SIGINT", "SIGQUIT", "SIGTERM", "SIGUSR1", "SIGUSR2"};
  test.timeout_signal = kNames.contains(value) ? value : "";
  if (test.timeout_signal.empty()) test.invalid = fmt::format(R"(TIMEOUT_SIGNAL_NAME "{}" not supported.)", value);
}

void set_grace_period(Test& test, const std::string& value) {
  test.grace_period = suite::leading_number(value);
  if (test.grace_period <= 0 || test.grace_period > 60) {
    test.invalid = fmt::format(R"(TIMEOUT_SIGNAL_GRACE_PERIOD "{}" is not above 0 and at most 60 seconds.)", value);
  }
}

// Unlike other lists, it has empty items that count.
void set_backtrace(Test& test, const std::string& value) {
  test.backtrace.assign(1, "");
  for (const char c : value) {
    if (c == ';') {
      test.backtrace.emplace_back();
    } else {
      test.backtrace.back() += c;
    }
  }
}

const std::map<std::string_view, Setter>& setters() {
  static const std::map<std::string_view, Setter> kSetters{
      {"COST", [](Test& test, const std::string& value) { test.cost = suite::leading_number(value); }},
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
      {"ATTACHED_FILES", append<&Test::attached_files>},
      {"ATTACHED_FILES_ON_FAIL", append<&Test::attached_files_on_fail>},
      {"GENERATED_RESOURCE_SPEC_FILE", [](Test& test, const std::string& value) { test.generated_spec_file = value; }},
      {"MEASUREMENT", set_measurement},
      {"PROCESSOR_AFFINITY", set_flag<&Test::wants_affinity>},
      {"TIMEOUT_AFTER_MATCH", set_timeout_after_match},
      {"TIMEOUT_SIGNAL_GRACE_PERIOD", set_grace_period},
      {"TIMEOUT_SIGNAL_NAME", set_timeout_signal},
      {"_BACKTRACE_TRIPLES", set_backtrace},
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

}  // namespace

Result<> set_property(Test& test, const std::string& name, const std::string& value) {
  if (const auto setter = setters().find(name); setter != setters().end()) {
    setter->second(test, value);
    return {};
  }
  if (name == "RESOURCE_GROUPS") {
    TRY_LET(groups, suite::parse_resource_groups(value));
    test.resource_groups = std::move(groups);
    return {};
  }
  test.own_properties[name] = value;
  constexpr std::string_view kOurs = "TESTBERTH_";
  if (!name.starts_with(kOurs)) return {};
  std::string key = to_lower(name.substr(kOurs.size()));
  std::ranges::replace(key, '_', '-');
  const Result<> set = suite::set_test_key(test, key, value);
  return set ? set : fail("property {}: {}", name, set.error().message);
}

}  // namespace testberth::ctest
