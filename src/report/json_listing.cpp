#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "report/listing.h"

namespace testberth::report {
namespace {

using nlohmann::json;

// Where each test was added, as a graph whose nodes the tests share.
class BacktraceGraph {
 public:
  // `triples` are file, line and command, the innermost call first. Returns that one's node.
  std::optional<size_t> add(const std::vector<std::string>& triples) {
    std::optional<size_t> parent;
    for (size_t i = triples.size() - triples.size() % 3; i > 0; i -= 3) {
      json node{{"file", index_in("files", triples[i - 3])}};
      if (const auto line = parse_integer(triples[i - 2]); line > 0) node["line"] = *line;
      if (!triples[i - 1].empty()) node["command"] = index_in("commands", triples[i - 1]);
      if (parent) node["parent"] = *parent;
      parent = index_in("nodes", node);
    }
    return parent;
  }

  json lists{{"commands", json::array()}, {"files", json::array()}, {"nodes", json::array()}};

 private:
  size_t index_in(const std::string& list, const json& value) {
    const auto [entry, is_new] = indexes_[list].try_emplace(value, lists[list].size());
    if (is_new) lists[list].push_back(value);
    return entry->second;
  }

  std::map<std::string, std::map<json, size_t>> indexes_;
};

json groups_of(const Test& test) {
  json groups = json::array();
  for (const ResourceGroup& group : test.resource_groups) {
    json& requirements = groups.emplace_back()["requirements"] = json::array();
    for (const ResourceSlots& one : group) requirements.push_back({{".type", one.type}, {"slots", one.slots}});
  }
  return groups;
}

json measurements_of(const Test& test) {
  json measurements = json::array();
  for (const auto& [name, value] : test.measurements) measurements.push_back({{"measurement", name}, {"value", value}});
  return measurements;
}

json properties_of(const Test& test, const std::vector<Test>& tests) {
  json properties = json::array();
  const auto add_if = [&](bool is_set, const std::string& name, const auto& value) {
    if (is_set) properties.push_back({{"name", name}, {"value", value}});
  };
  const auto add = [&](const char* name, const auto& list) { add_if(!list.empty(), name, list); };
  std::vector<std::string> depends = test.depends;
  for (const TestId id : test.after) {
    if (std::ranges::find(depends, tests[id].name) == depends.end()) depends.push_back(tests[id].name);
  }
  add("ATTACHED_FILES_ON_FAIL", test.attached_files_on_fail);
  add("ATTACHED_FILES", test.attached_files);
  add_if(test.cost != 0, "COST", test.cost);
  add("DEPENDS", depends);
  add_if(test.disabled, "DISABLED", true);
  add("ENVIRONMENT", test.environment);
  add("ENVIRONMENT_MODIFICATION", test.environment_modification);
  add("FAIL_REGULAR_EXPRESSION", test.fail_patterns);
  add("SKIP_REGULAR_EXPRESSION", test.skip_patterns);
  add("FIXTURES_CLEANUP", test.fixtures_cleanup);
  add("FIXTURES_REQUIRED", test.fixtures_required);
  add("FIXTURES_SETUP", test.fixtures_setup);
  add("GENERATED_RESOURCE_SPEC_FILE", test.generated_spec_file);
  add("LABELS", test.labels);
  add("MEASUREMENT", measurements_of(test));
  add("PASS_REGULAR_EXPRESSION", test.pass_patterns);
  add("RESOURCE_GROUPS", groups_of(test));
  add_if(test.wants_affinity, "PROCESSOR_AFFINITY", true);
  add_if(test.processors != 1, "PROCESSORS", test.processors);
  add("REQUIRED_FILES", test.required_files);
  add("RESOURCE_LOCK", test.resource_locks);
  add_if(test.run_serial, "RUN_SERIAL", true);
  add_if(test.skip_return_code.has_value(), "SKIP_RETURN_CODE", test.skip_return_code.value_or(0));
  add_if(test.timeout.has_value(), "TIMEOUT", test.timeout.value_or(0));
  add("TIMEOUT_SIGNAL_NAME", test.timeout_signal);
  add_if(test.grace_period.has_value(), "TIMEOUT_SIGNAL_GRACE_PERIOD", test.grace_period.value_or(0));
  if (!test.timeout_patterns.empty()) {
    add("TIMEOUT_AFTER_MATCH", json{{"timeout", test.timeout_after_match}, {"regex", test.timeout_patterns}});
  }
  add_if(test.will_fail, "WILL_FAIL", true);
  add("WORKING_DIRECTORY", test.directory);
  for (const auto& [name, value] : test.own_properties) add_if(true, name, value);
  return properties;
}

}  // namespace

std::string json_listing(const std::vector<Test>& tests, const TestToText& executable_of) {
  BacktraceGraph graph;
  json listed = json::array();
  for (const Test& test : tests) {
    if (test.command.front() == "NOT_AVAILABLE") continue;
    json& entry = listed.emplace_back(json{{"name", test.name}, {"properties", properties_of(test, tests)}});
    if (const auto node = graph.add(test.backtrace)) entry["backtrace"] = *node;
    if (const std::string executable = executable_of(test); !executable.empty())
      (entry["command"] = test.command)[0] = executable;
  }
  const json whole{{"kind", "ctestInfo"},
                   {"version", {{"major", 1}, {"minor", 0}}},
                   {"backtraceGraph", graph.lists},
                   {"tests", listed}};
  return whole.dump(2, ' ', false, json::error_handler_t::replace) + "\n";
}

}  // namespace testberth::report
