#include "model/requirement.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "model/gpu_names.h"

namespace testberth {
namespace {

enum class Compared { kAsWord, kAsPart, kAsMember, kAsSize, kAsVersion };

constexpr auto kKeys = std::to_array<std::pair<std::string_view, Compared>>({
    {"vendor", Compared::kAsWord},
    {"name", Compared::kAsPart},
    {"memory", Compared::kAsSize},
    {"compute-capability", Compared::kAsVersion},
    {"vulkan.version", Compared::kAsVersion},
    {"vulkan.extension", Compared::kAsMember},
    {"vulkan.feature", Compared::kAsMember},
    {"vulkan.graphics-queues", Compared::kAsVersion},
    {"vulkan.compute-queues", Compared::kAsVersion},
    {"vulkan.transfer-queues", Compared::kAsVersion},
    {"opencl.version", Compared::kAsVersion},
    {"opencl.extension", Compared::kAsMember},
});

auto find_key(std::string_view key) {
  return std::ranges::find_if(kKeys, [key](const auto& known) { return known.first == key; });
}

// Empty if it is not numbers with dots between.
std::vector<std::int64_t> version_of(std::string_view text) {
  std::vector<std::int64_t> numbers;
  for (const std::string_view part : split(text, '.')) {
    const auto number = parse_integer(part);
    if (!number) return {};
    numbers.push_back(*number);
  }
  return numbers;
}

bool relates(std::strong_ordering order, std::string_view relation) {
  if (relation == "!=") return std::is_neq(order);
  return relation.find(std::is_eq(order) ? '=' : std::is_lt(order) ? '<' : '>') != std::string_view::npos;
}

// Drivers and ECC keep a little of a card's advertised size: an L4 of 24 GiB has 23,034 MiB.
std::strong_ordering compare_size(Bytes has, Bytes wanted) {
  return has < wanted && has >= wanted - wanted / 14 ? std::strong_ordering::equal : has <=> wanted;
}

std::strong_ordering compare(Compared how, const std::string& has, const std::string& wanted) {
  if (how == Compared::kAsVersion) {
    const auto wanted_numbers = version_of(wanted);
    auto numbers = version_of(has);
    numbers.resize(wanted_numbers.size());  // 1.3.230 is 1.3
    return numbers <=> wanted_numbers;
  }
  const std::string space = how == Compared::kAsPart ? "" : " ";
  const bool is_in = (" " + to_lower(has) + " ").find(space + to_lower(wanted) + space) != std::string::npos;
  return is_in ? std::strong_ordering::equal : std::strong_ordering::less;
}

Result<std::string> known_vendor(const std::string& given) {
  if (const auto number = given.starts_with("0x") ? parse_hex(given) : std::nullopt) return vendor_named(*number);
  std::vector<std::string_view> names;
  names.reserve(kVendors.size());
  for (const auto& [number, name] : kVendors) {
    if (name == to_lower(given)) return given;
    names.push_back(name);
  }
  return fail("'{}' is no vendor's name, nor a number like 0x1022{}", given, suggestion(given, names));
}

Result<> check_feature(const std::string& given) {
  std::vector<std::string_view> names;
  for (const std::string_view list : {kFeatures10, kFeatures11, kFeatures12, kFeatures13})
    std::ranges::copy(split(list, ' '), std::back_inserter(names));
  if (std::ranges::count(names, to_lower(given), to_lower) > 0) return {};
  const std::string hint = suggestion(given, names);
  return fail("'{}' is no feature of Vulkan 1.0 to 1.3{}", given,
              hint.empty() ? "; require its vulkan.extension" : hint);
}

}  // namespace

Result<Requirement> Requirement::parse(std::string_view text) {
  const size_t begin = text.find_first_of("<>=!");
  const size_t end = text.find_first_not_of("<>=!", begin);
  if (end == std::string_view::npos || trim(text.substr(end)).empty())
    return fail("'{}' is not like 'vendor = nvidia' or 'memory >= 8GiB'", text);
  Requirement parsed{to_lower(trim(text.substr(0, begin))), std::string(text.substr(begin, end - begin)),
                     std::string(trim(text.substr(end)))};
  std::ranges::replace(parsed.key, '_', '-');
  if (parsed.relation == "==") parsed.relation = "=";
  if (parsed.key == "vulkan" || parsed.key == "opencl") parsed.key += ".version";
  if (parsed.key.ends_with(".extensions") || parsed.key.ends_with(".features")) parsed.key.pop_back();

  const auto known = find_key(parsed.key);
  if (known == kKeys.end()) {
    std::vector<std::string_view> keys(kKeys.size());
    std::ranges::transform(kKeys, keys.begin(), [](const auto& one) { return one.first; });
    const std::string hint = suggestion(parsed.key, keys);
    return fail("'{}' is nothing that a test can require{}", parsed.key,
                hint.empty() ? "; those are " + join({keys.begin(), keys.end()}, ", ") : hint);
  }
  const bool is_ordered = known->second == Compared::kAsSize || known->second == Compared::kAsVersion;
  const std::string& relation = parsed.relation;
  if (relation != "=" && relation != "!=" &&
      !(is_ordered && (relation == "<" || relation == ">" || relation == "<=" || relation == ">="))) {
    return fail("{} cannot be compared with {}", parsed.key, relation);
  }
  // A value that no device can have would skip the test everywhere, and the run would pass.
  if (parsed.key == "vulkan.feature") TRY(check_feature(parsed.value));
  if (parsed.key == "vendor") {
    TRY_LET(vendor, known_vendor(parsed.value));
    parsed.value = vendor;
  }
  if (known->second == Compared::kAsSize) TRY(parse_size(parsed.value));
  if (known->second == Compared::kAsVersion && version_of(parsed.value).empty())
    return fail("{}: '{}' is not a number", parsed.key, parsed.value);
  return parsed;
}

std::string Requirement::lack_of(const Device& device) const {
  const Compared how = find_key(key)->second;
  if (how == Compared::kAsSize) {
    const Bytes wanted = parse_size(value).value_or(SizeSpec()).of(device.capacity());
    return relates(compare_size(device.capacity(), wanted), relation) ? "" : "has " + format_size(device.capacity());
  }
  const std::string has = key == "name" ? device.name : device.property(how == Compared::kAsMember ? key + "s" : key);
  if (has.empty() && relation != "!=") return fmt::format("tells no {}", key);
  if (relates(compare(how, has, value), relation)) return "";
  if (how == Compared::kAsMember) return relation == "=" ? "lacks it" : "has it";
  return key == "name" ? "is not that" : fmt::format("has {} {}", key, has);
}

bool meets_all(const Device& device, const std::vector<Requirement>& requirements) {
  return std::ranges::all_of(requirements, [&](const Requirement& one) { return one.lack_of(device).empty(); });
}

}  // namespace testberth
