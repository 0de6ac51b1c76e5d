#include "suite/resource_files.h"

#include <algorithm>

#include "base/text.h"
#include "suite/json_file.h"

namespace testberth::suite {
namespace {

constexpr std::int64_t kMostGroups = 4096;
constexpr std::int64_t kMostSlots = std::numeric_limits<int>::max();

bool is_id(std::string_view text) {
  return !text.empty() && text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string_view::npos;
}

bool is_type(std::string_view text) {
  return is_id(text) && (text.front() < '0' || text.front() > '9');
}

Result<ResourceSpec> spec_in(const Json& file) {
  const Json& version = file.at("version");
  if (version.at("major") != 1 || version.at("minor") != 0) return fail("only version 1.0 is supported");
  if (file.at("local").size() > 1) return fail("\"local\" may have only one element");
  ResourceSpec spec;
  for (const Json& socket : file.at("local")) {
    for (const auto& [type, resources] : socket.items()) {
      if (!is_type(type) || !resources.is_array()) continue;  // ctest leaves these to other tools
      for (const Json& resource : resources) {
        spec.push_back({type, resource.at("id"), resource.value("slots", 1)});
        if (!is_id(spec.back().id) || spec.back().slots < 0) return fail("{} is not a valid resource", resource.dump());
      }
    }
  }
  std::ranges::sort(spec, {}, [](const ResourceSlots& one) { return std::tie(one.type, one.id); });
  return spec;
}

}  // namespace

Result<std::vector<ResourceGroup>> parse_resource_groups(std::string_view text) {
  std::vector<ResourceGroup> groups;
  for (const std::string_view description : split(text, ';')) {
    std::vector<std::string_view> parts = split(description, ',');
    const auto count = parts.empty() ? std::nullopt : parse_integer(parts.front());
    if (count) parts.erase(parts.begin());
    ResourceGroup group;
    for (const std::string_view part : parts) {
      const size_t colon = part.find(':');
      const std::int64_t slots =
          colon == std::string_view::npos ? -1 : parse_integer(part.substr(colon + 1)).value_or(-1);
      if (!is_type(part.substr(0, colon)) || slots < 0 || slots > kMostSlots) {
        return fail("RESOURCE_GROUPS has '{}' where type:slots should be", part);
      }
      group.push_back({.type = std::string(part.substr(0, colon)), .slots = static_cast<int>(slots)});
    }
    if (count.value_or(1) < 0 || count.value_or(1) > kMostGroups - std::ssize(groups)) {
      return fail("RESOURCE_GROUPS may have from 0 to {} groups", kMostGroups);
    }
    groups.insert(groups.end(), static_cast<size_t>(count.value_or(1)), group);
  }
  return groups;
}

Result<ResourceSpec> read_resource_spec(const std::string& path) {
  return with_json_file(path, spec_in);
}

}  // namespace testberth::suite
