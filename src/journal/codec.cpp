#include "journal/codec.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "journal/keys.h"

template <class T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(json& out, const std::optional<T>& value) { out = value ? json(*value) : json(); }
  static void from_json(const json& in, std::optional<T>& value) {
    value = in.is_null() ? std::nullopt : std::optional(in.get<T>());
  }
};

template <class Enum>
requires std::is_enum_v<Enum> && requires(Enum value) {
  names_of(value);
}
struct nlohmann::adl_serializer<Enum> {
  static void to_json(json& out, Enum value) { out = testberth::name_of(value); }
  static void from_json(const json& in, Enum& value) {
    // A later release may add values. A status that is not known must not read as a pass.
    using testberth::value_named;
    const Enum unknown = value_named<Enum>("other").value_or(value_named<Enum>("failed").value_or(Enum()));
    value = value_named<Enum>(in.get<std::string>()).value_or(unknown);
  }
};

template <class T>
requires requires(T value, int key) {
  testberth::journal::keys_of(value, key);
}
struct nlohmann::adl_serializer<T> {
  static void to_json(nlohmann::json& out, const T& value) {
    const auto write = [&](const char* key, const auto& member) { out[key] = member; };
    testberth::journal::keys_of(value, write);
  }
  // A member whose key is missing keeps its default.
  static void from_json(const nlohmann::json& in, T& value) {
    const auto& object = in.get_ref<const nlohmann::json::object_t&>();
    const auto read = [&]<class Member>(const char* key, Member& member) {
      if (const auto found = object.find(key); found != object.end()) member = found->second.get<Member>();
    };
    testberth::journal::keys_of(value, read);
  }
};

namespace testberth::journal {
namespace {

using nlohmann::json;

constexpr int kFormat = 1;

// In the order of Event's alternatives.
// clang-format off
constexpr auto kEventNames = std::to_array<std::string_view>({
    "run-began", "device-found", "pool-seen", "launched", "sampled", "requested", "request-dropped", "ended",
    "leftovers-ended", "interrupted", "tick", "run-ended", "start", "grant", "hold", "shrink", "stop", "settle",
    "resources-offered", "survey-failed", "wait", "check", "checked", "retire", "budgets-checked"});
// clang-format on
static_assert(kEventNames.size() == std::variant_size_v<Event>);

// A baseline of a kind or a measure that a later release has added must not be filed under another.
void drop_unknown_baselines(json& fields) {
  if (!fields.contains("baselines")) return;
  std::erase_if(fields["baselines"].get_ref<json::array_t&>(), [](const json& baseline) {
    const json& key = baseline.at("key");
    return !value_named<Budgeted>(key.value("kind", "")) || !value_named<Measure>(key.value("measure", ""));
  });
}

template <size_t kIndex = 0>
std::optional<Event> event_named(std::string_view name, const json& fields) {
  if constexpr (kIndex == kEventNames.size()) {
    return std::nullopt;
  } else {
    using Alternative = std::variant_alternative_t<kIndex, Event>;
    if (name != kEventNames[kIndex]) return event_named<kIndex + 1>(name, fields);
    if constexpr (std::is_empty_v<Alternative>) {
      return Alternative();
    } else {
      return fields.get<Alternative>();
    }
  }
}

}  // namespace

std::string encode_header() {
  return json{{"testberth_journal", kFormat}}.dump();
}

std::string encode(Seconds time, const Event& event) {
  json line;
  std::visit(
      [&]<class Alternative>(const Alternative& fields) {
        if constexpr (!std::is_empty_v<Alternative>) line = fields;
      },
      event);
  const auto* settle = std::get_if<Settle>(&event);
  if (settle != nullptr && settle->grounds == Grounds()) line.erase("grounds");  // as for nearly every attempt
  line["event"] = kEventNames[event.index()];
  line["time"] = std::round(time * 1e6) / 1e6;
  return line.dump(-1, ' ', false, json::error_handler_t::replace);
}

Result<> check_header(std::string_view line) {
  const json header = json::parse(line, nullptr, false);
  if (!header.contains("testberth_journal")) return fail("this is not a testberth journal");
  if (header["testberth_journal"] != kFormat) {
    return fail("the journal has format {}, from a newer testberth", header["testberth_journal"].dump());
  }
  return {};
}

Result<std::optional<Entry>> decode(std::string_view line) {
  try {
    json fields = json::parse(line);
    drop_unknown_baselines(fields);
    auto event = event_named(fields.at("event").get<std::string>(), fields);
    if (!event) return std::nullopt;
    return Entry{fields.at("time").get<Seconds>(), std::move(*event)};
  } catch (const std::exception& error) {
    return fail("this line is not an event: {}", error.what());
  }
}

std::string encode(const Step& step) {
  return json(step).dump(-1, ' ', false, json::error_handler_t::replace);
}

std::optional<Step> decode_step(std::string_view line) {
  try {
    const auto step = json::parse(line).get<Step>();
    return step.start > 0 ? std::optional(step) : std::nullopt;
  } catch (const json::exception&) {
    return std::nullopt;
  }
}

}  // namespace testberth::journal
