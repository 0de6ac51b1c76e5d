#include <algorithm>
#include <nlohmann/json.hpp>

#include "journal/codec.h"
#include "journal/keys.h"

template <class T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void from_json(const json& in, std::optional<T>& value) {
    value = in.is_null() ? std::nullopt : std::optional(in.get<T>());
  }
};

template <class Thing>
struct nlohmann::adl_serializer<testberth::Id<Thing>> {
  static void from_json(const json& in, testberth::Id<Thing>& id) { id = in.get<size_t>(); }
};

template <class Enum>
requires std::is_enum_v<Enum> && requires(Enum value) {
  names_of(value);
}
struct nlohmann::adl_serializer<Enum> {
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

// A baseline of a kind or a measure that a later release has added must not be filed under another.
void drop_unknown_baselines(json& fields) {
  if (!fields.contains("baselines")) return;
  std::erase_if(fields["baselines"].get_ref<json::array_t&>(), [](const json& baseline) {
    const json& key = baseline.at("key");
    return !value_named<Budgeted>(key.value("kind", "")) || !value_named<Measure>(key.value("measure", ""));
  });
}

// `tests` are those of each attempt that is not settled yet.
using OpenAttempts = std::map<AttemptId, std::vector<TestId>>;

void read_lists(const json& line, Start& start, OpenAttempts& tests) {
  start.tests = line.value("companions", std::vector<TestId>());
  start.tests.insert(start.tests.begin(), line.value("test", TestId()));
  tests[start.attempt] = start.tests;
}

// An older journal has only the reason, which begins with its brief form or with words that stand for that.
void add_brief(Verdict& verdict) {
  const std::string& reason = verdict.reason;
  if (reason.starts_with("Skip regular")) verdict.brief = "SKIP_REGULAR_EXPRESSION_MATCHED";
  if (verdict.status != Status::kNotRun) return;
  verdict.brief = reason.starts_with("Unable to find required file") ? "Required Files Missing"
                                                                     : reason.substr(0, reason.find(": "));
}

void read_lists(const json& line, Ended& ended, OpenAttempts& tests) {
  ended.results = line.value("cases", std::vector<TestResult>());
  for (TestResult& result : ended.results) result.is_part = true;
  const auto open = tests.find(ended.attempt);
  if (open == tests.end()) return;
  if (ended.results.empty()) ended.results.emplace_back(line.get<TestResult>()).test = open->second.front();
  if (line.contains("verdict") && !line["verdict"].contains("brief")) add_brief(ended.results.front().verdict);
  open->second.clear();
  for (const TestResult& result : ended.results) open->second.push_back(result.test);
}

void read_lists(const json& line, Settle& settle, OpenAttempts& tests) {
  const auto common = line.get<TestRuling>();
  std::map<TestId, TestRuling> own;
  for (const TestRuling& ruling : line.value("cases", std::vector<TestRuling>())) own[ruling.test] = ruling;
  const auto open = tests.extract(settle.attempt);
  for (const TestId test : open ? open.mapped() : std::vector<TestId>())
    settle.rulings.emplace_back(own.try_emplace(test, common).first->second).test = test;
}

void read_lists(const json& /*line*/, auto& /*other*/, OpenAttempts& /*tests*/) {}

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

Result<> check_header(std::string_view line) {
  const json header = json::parse(line, nullptr, false);
  if (!header.contains("testberth_journal")) return fail("this is not a testberth journal");
  if (header["testberth_journal"] != kFormat) {
    return fail("the journal has format {}, from a newer testberth", header["testberth_journal"].dump());
  }
  return {};
}

Result<std::optional<Entry>> Decoder::decode(std::string_view line) {
  try {
    json fields = json::parse(line);
    drop_unknown_baselines(fields);
    auto event = event_named(fields.at("event").get<std::string>(), fields);
    if (!event) return std::nullopt;
    std::visit([&](auto& alternative) { read_lists(fields, alternative, open_attempts_); }, *event);
    return Entry{fields.at("time").get<Seconds>(), std::move(*event)};
  } catch (const std::exception& error) {
    return fail("this line is not an event: {}", words_of(error));
  }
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
