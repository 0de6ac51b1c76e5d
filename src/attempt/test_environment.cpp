#include "attempt/test_environment.h"

#include <optional>

#include "probes/protocol.h"

namespace testberth::attempt {
namespace {

using Value = std::optional<std::string>;  // null: unset

Value find_in(const Environment& environment, const std::string& name) {
  const auto entry = environment.find(name);
  return entry == environment.end() ? std::nullopt : Value(entry->second);
}

void assign(Environment& environment, const std::string& name, Value value) {
  if (value) {
    environment[name] = std::move(*value);
  } else {
    environment.erase(name);
  }
}

std::string joined(const std::string& first, std::string_view separator, const std::string& second) {
  return first.empty() ? second : first + std::string(separator) + second;
}

Result<Value> modified(const Value& current, const Value& original, std::string_view operation,
                       const std::string& operand) {
  if (operation == "reset") return original;
  if (operation == "set") return operand;
  if (operation == "unset") return Value();
  const std::string old = current.value_or("");
  for (const auto& [kind, separator] : {std::pair{"string", ""}, {"path_list", ":"}, {"cmake_list", ";"}}) {
    if (operation == std::string(kind) + "_append") return joined(old, separator, operand);
    if (operation == std::string(kind) + "_prepend")
      return old.empty() ? operand : fmt::format("{}{}{}", operand, separator, old);
  }
  return fail("ENVIRONMENT_MODIFICATION has no operation '{}'", operation);
}

}  // namespace

Environment as_ctest_sets(Environment environment, const std::string& configuration) {
  environment["CTEST_INTERACTIVE_DEBUG_MODE"] = "1";
  environment.erase("CTEST_RESOURCE_GROUP_COUNT");
  if (!configuration.empty()) environment["CMAKE_CONFIG_TYPE"] = configuration;
  return environment;
}

Result<Environment> with_properties(Environment environment, const Test& test) {
  for (const std::string& assignment : test.environment) {
    const size_t equals = assignment.find('=');
    assign(environment, assignment.substr(0, equals),
           equals == std::string::npos ? Value() : assignment.substr(equals + 1));
  }
  if (test.environment_modification.empty()) return environment;
  const Environment original = environment;
  for (const std::string& change : test.environment_modification) {
    const size_t equals = change.find('=');
    const size_t colon = change.find(':', equals);
    if (colon == std::string::npos) return fail("ENVIRONMENT_MODIFICATION '{}' is not NAME=operation:value", change);
    const std::string name = change.substr(0, equals);
    TRY_LET(value, modified(find_in(environment, name), find_in(original, name),
                            change.substr(equals + 1, colon - equals - 1), change.substr(colon + 1)));
    assign(environment, name, std::move(value));
  }
  return environment;
}

void enable_probe(Environment& environment, const ProbeFiles& probe, const std::string& ticket) {
  environment[probe::kTicketVariable] = ticket;

  // An implicit layer, because the variables for explicit ones are the user's, and VK_LAYER_PATH overrides ours. It
  // goes first, which puts it nearest to the program. Without the default folders the loader would find no driver.
  const std::string data_folders = value_of(environment, "XDG_DATA_DIRS");
  environment["XDG_DATA_DIRS"] =
      probe.data_folder + ":" + (data_folders.empty() ? "/usr/local/share:/usr/share" : data_folders);
  if (const Value only_here = find_in(environment, "VK_IMPLICIT_LAYER_PATH")) {
    environment["VK_IMPLICIT_LAYER_PATH"] = joined(probe.data_folder + "/vulkan/implicit_layer.d", ":", *only_here);
  }
  // Forcing a layer on makes the loader warn, which fails a test that counts warnings. So only where it is needed.
  if (!value_of(environment, "VK_LOADER_LAYERS_DISABLE").empty()) {
    environment["VK_LOADER_LAYERS_ENABLE"] =
        joined(value_of(environment, "VK_LOADER_LAYERS_ENABLE"), ",", probe::kVulkanLayerName);
  }
}

}  // namespace testberth::attempt
