#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace testberth {

using Environment = std::map<std::string, std::string, std::less<>>;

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
