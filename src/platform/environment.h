#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "platform/conventions.h"

namespace testberth {

// Where Path and PATH are one variable, this is also the order that the system wants them in.
struct VariableOrder {
  using is_transparent = void;  // NOLINT(readability-identifier-naming): the standard's name

  bool operator()(std::string_view one, std::string_view other) const {
    if (!platform::kConventions.ignores_case_of_variables) return one < other;
    const auto upper = [](unsigned char c) { return c >= 'a' && c <= 'z' ? c - 'a' + 'A' : int{c}; };
    return std::ranges::lexicographical_compare(one, other, {}, upper, upper);
  }
};

inline bool is_same_variable(std::string_view a, std::string_view b) {
  return !VariableOrder()(a, b) && !VariableOrder()(b, a);
}

using Environment = std::map<std::string, std::string, VariableOrder>;

// The variable's value, or "" if it is unset.
inline std::string value_of(const Environment& environment, std::string_view name) {
  const auto entry = environment.find(name);
  return entry == environment.end() ? std::string() : entry->second;
}

// As NAME=value strings.
inline std::vector<std::string> assignments_of(const Environment& environment) {
  std::vector<std::string> assignments;
  assignments.reserve(environment.size());
  for (const auto& [name, value] : environment) assignments.emplace_back(name).append("=").append(value);
  return assignments;
}

}  // namespace testberth
