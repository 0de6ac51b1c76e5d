#include "sources/ctest/discovery.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/regex_captures.h"
#include "base/text.h"
#include "platform/capture.h"
#include "sources/ctest/properties.h"
#include "suite/variables.h"

namespace testberth::ctest {
namespace {

using Words = std::vector<std::string>;

constexpr size_t kLongestListedLine = size_t{1} << 20U;

Result<std::map<std::string, Words>> by_keyword(const Words& arguments) {
  static const std::set<std::string> kKeywords{"COMMAND",   "DISCOVERY_ARGS", "DISCOVERY_MATCH", "DISCOVERY_PROPERTIES",
                                               "TEST_NAME", "TEST_ARGS",      "TEST_PROPERTIES", "TEST_LIST"};
  std::map<std::string, Words> values;
  Words* current = &values[""];
  for (const std::string& word : arguments) {
    if (kKeywords.contains(word)) {
      current = &values[word];
    } else {
      current->push_back(word);
    }
  }
  if (!values[""].empty() || values["COMMAND"].empty() || values["DISCOVERY_MATCH"].size() != 1 ||
      values["TEST_NAME"].size() != 1) {
    return fail("discover_tests needs a COMMAND, one DISCOVERY_MATCH and one TEST_NAME");
  }
  if (values["DISCOVERY_PROPERTIES"].size() % 2 != 0 || values["TEST_PROPERTIES"].size() % 2 != 0) {
    return fail("the properties of discover_tests must be pairs of a name and a value");
  }
  return values;
}

Result<std::string> run_discovery(std::map<std::string, Words>& values, const std::string& directory,
                                  const Environment& environment, Seconds time_left) {
  constexpr Seconds kDefaultTimeout = 5;
  Test run{.command = values["COMMAND"], .directory = directory, .timeout = kDefaultTimeout};
  run.command.insert(run.command.end(), values["DISCOVERY_ARGS"].begin(), values["DISCOVERY_ARGS"].end());
  const Words& properties = values["DISCOVERY_PROPERTIES"];
  for (size_t i = 0; i < properties.size(); i += 2) TRY(set_property(run, properties[i], properties[i + 1]));
  TRY_LET(variables, suite::with_properties(environment, run));
  TRY_LET(done, platform::run_and_capture({run.command, assignments_of(variables), run.directory},
                                          std::min(run.timeout > 0 ? *run.timeout : kNever, time_left)));
  if (!done.succeeded) return fail("discover_tests: {} failed: {}", join(run.command, " "), trim(done.errors));
  return without_bom_and_crlf(done.output);
}

std::string with_groups(std::string_view text, const std::vector<std::string_view>& groups) {
  std::string result;
  for (size_t i = 0; i < text.size(); ++i) {
    const size_t group =
        text[i] == '\\' && i + 1 < text.size() ? static_cast<size_t>(text[i + 1] - '0') : groups.size();
    const bool is_reference = group < std::min<size_t>(groups.size(), 10);
    result += is_reference ? groups[group] : text.substr(i, 1);
    i += is_reference ? 1 : 0;
  }
  return result;
}

}  // namespace

Result<Discovery> discover_tests(const Words& arguments, const std::string& directory, const Environment& environment,
                                 Seconds time_left) {
  TRY_LET(values, by_keyword(arguments));
  const std::string& pattern = values["DISCOVERY_MATCH"].front();
  TRY_LET(regex, Regex::compile((pattern.starts_with('^') ? "" : "^") + pattern + (pattern.ends_with('$') ? "" : "$")));
  TRY_LET(output, run_discovery(values, directory, environment, time_left));
  Discovery discovery{.list_variable = join(values["TEST_LIST"], "")};
  for (const std::string_view line : split(output, '\n')) {
    if (line.size() > kLongestListedLine)
      return fail("discover_tests: {} printed a line longer than 1 MiB", values["COMMAND"].front());
    const auto groups = find_captures(regex, line);
    if (!groups) continue;
    const std::string name = with_groups(values["TEST_NAME"].front(), *groups);
    DiscoveredTest& test = discovery.tests.emplace_back(DiscoveredTest{values["COMMAND"], {name, "PROPERTIES"}});
    test.add_test.insert(test.add_test.begin(), name);
    for (const std::string& word : values["TEST_ARGS"]) test.add_test.push_back(with_groups(word, *groups));
    for (const std::string& word : values["TEST_PROPERTIES"]) test.properties.push_back(with_groups(word, *groups));
  }
  return discovery;
}

}  // namespace testberth::ctest
