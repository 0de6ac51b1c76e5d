#include "suite/variables.h"

#include <algorithm>
#include <array>
#include <optional>
#include <set>

#include "base/text.h"

namespace testberth::suite {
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

Result<Value> modified(const Value& current, const Value& original, std::string_view operation,
                       const std::string& operand) {
  if (operation == "reset") return original;
  if (operation == "set") return operand;
  if (operation == "unset") return Value();
  const std::string old = current.value_or("");
  for (const auto& [kind, separator] : {std::pair<const char*, std::string_view>{"string", ""},
                                        {"path_list", platform::kConventions.path_list_separator},
                                        {"cmake_list", ";"}}) {
    if (operation == std::string(kind) + "_append") return appended(old, separator, operand);
    if (operation == std::string(kind) + "_prepend")
      return old.empty() ? operand : fmt::format("{}{}{}", operand, separator, old);
  }
  return fail("ENVIRONMENT_MODIFICATION has no operation '{}'", operation);
}

bool sets_any_of(const Test& test, std::initializer_list<std::string_view> names) {
  const auto sets = [&](std::string_view assignment) {
    return std::ranges::any_of(names, [&](std::string_view name) {
      return is_same_variable(name, assignment.substr(0, assignment.find('=')));
    });
  };
  return std::ranges::any_of(test.environment, sets) || std::ranges::any_of(test.environment_modification, sets);
}

}  // namespace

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

bool names_its_driver(const Test& test) {
  return sets_any_of(test, {"OCL_ICD_FILENAMES", "OCL_ICD_VENDORS", "VK_DRIVER_FILES", "VK_ICD_FILENAMES"});
}

bool may_turn_probe_off(const Test& test, const Environment& inherited) {
  return std::ranges::any_of(std::array{"TESTBERTH_NO_CUDA_PROBE", "TESTBERTH_NO_VULKAN_PROBE"},
                             [&](const char* name) { return inherited.contains(name) || sets_any_of(test, {name}); });
}

bool names_its_gpus(const Test& test, const Environment& inherited) {
  return names_its_driver(test) || inherited.contains("DRI_PRIME") || inherited.contains("MESA_VK_DEVICE_SELECT") ||
         sets_any_of(test, {"CUDA_VISIBLE_DEVICES", "DRI_PRIME", "GPU_DEVICE_ORDINAL", "HIP_VISIBLE_DEVICES",
                            "MESA_VK_DEVICE_SELECT", "ONEAPI_DEVICE_SELECTOR", "ROCR_VISIBLE_DEVICES",
                            "VK_LOADER_DEVICE_SELECT", "VK_LOADER_DRIVERS_DISABLE", "VK_LOADER_DRIVERS_SELECT",
                            "ZE_AFFINITY_MASK"});
}

}  // namespace testberth::suite
