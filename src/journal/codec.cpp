#include "journal/codec.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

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

namespace testberth {

// The members' names are the format's. A missing one keeps its default, so members can be added but not renamed.
#define FIELDS NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT
FIELDS(Device, id, name, kind, bytes, headroom, shares_host_memory, is_software, is_granted, is_listed, seats, enforced,
       properties)
FIELDS(Habits, peaks, own_device, needs_all, is_sampled, is_doubtful, needs_quiet, offered, needs_whole, has_pool)
FIELDS(Profile, device_kind, gpu, gpu_overhead, host, seconds, lower_bound, habits, cores, output_bytes, passes,
       flaky_passes)
FIELDS(Verdict, status, cause, reason, signal, exit_code, bad_command, inverted)
FIELDS(Expiry, text, is_own_limit, activity, earlier_failure)
FIELDS(Evidence, cause, text, fails_alone, is_observed, gave_up, earlier_failure, failure_before_hold, expiry)
FIELDS(Refusal, size, total)
FIELDS(DeviceUse, device, peak, overhead, smallest_refusal, gauge, early_peak, allowance, managed, allocations,
       sized_by_free_memory)
FIELDS(Measurement, seconds, held_seconds, host, devices, gpu_known, gauge, doubtful_on, left_gpu_memory, cpu_seconds,
       cpu_wait_seconds, longest_gpu_wait, output_bytes, product_bytes, estimate)
FIELDS(OutputFacts::Arrival, offset, seconds)
FIELDS(OutputFacts, arrivals, longest_silence, silence_began, was_buffered, folded_lines, left_out)
FIELDS(Hang, activity, stacks, where)
FIELDS(Complaints, count, first)
FIELDS(Step, name, start, seconds, has_ended, exit_code, output_bytes, host_bytes, gpu_bytes, usual_seconds,
       usual_output_bytes, cpu_wait_seconds, usual_host_bytes, usual_gpu_bytes)
FIELDS(Deadline, at, length)
FIELDS(Shard, index, count, suite, split)
FIELDS(Repeat, mode, times)
FIELDS(ResourceSlots, type, id, slots)
FIELDS(ResourcesOffered, spec)
FIELDS(CaseResult, test, verdict, seconds, log_begin, log_end, evidence, output_end, is_by_exit_code)
FIELDS(Tick, most_running)
FIELDS(ListedTest, number, occurrence, name, labels, processors, sets_up_fixture, profiles, case_number, whole_name,
       repeat, is_sized, source)
FIELDS(RunBegan, directory, cmake_version, jobs, tests, unix_time, site, build_name, subprojects, role, job, steps,
       deadline, configuration, shard, machines)
FIELDS(DeviceFound, device, limit)
FIELDS(PoolSeen, pool, used_outside, peers_reserved, peers_used, sight, is_gone)
FIELDS(SurveyFailed, message)
FIELDS(Launched, attempt, executable, timeout, log)
FIELDS(Sampled, attempt, used, has_gpu_open, is_unprobed, may_open_gpu, is_idle, has_failed)
FIELDS(Requested, attempt, pool, used, wanted, can_never_fit)
FIELDS(RequestDropped, attempt, pool)
FIELDS(Ended, attempt, verdict, evidence, measurement, stopped, left_running, has_output, labels, details, cases,
       memory_lingers, output, hang, complaints, is_cache_hit, output_end, log_bytes, probe_trouble)
FIELDS(LeftoversEnded, attempt, measurement)
FIELDS(Interrupted, signal)
FIELDS(Start, attempt, test, reserved, failed_setups, alone, resources, lacks_resources, companions, gpus, sees_all,
       gets_all, is_new, offered, unmet, with_barriers, machine, could_have_more, is_whole, has_gpus_alone, room,
       driver_share)
FIELDS(Grant, attempt, pool, reserved, let_through, held_outside, holders)
FIELDS(Hold, attempt, pool, reserved, wanted)
FIELDS(Shrink, attempt, pool, reserved)
FIELDS(Stop, attempt, reason)
FIELDS(Grounds, sign, lack, obstacle, disturbance, what_was_done, others_held)
FIELDS(CaseRuling, test, fate, grounds)
FIELDS(Settle, attempt, fate, strangers, decided_by, grounds, cases)
FIELDS(Wait, test, behind)
FIELDS(Check, device)
FIELDS(Checked, device, works)
FIELDS(Retire, device)
FIELDS(Finding, kind, subject, what, advice, fails_the_run)
FIELDS(FigureKey, kind, name, occurrence, measure)
FIELDS(NewBaseline, key, figure, replaces)
FIELDS(BudgetsChecked, findings, baselines)
#undef FIELDS

}  // namespace testberth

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
