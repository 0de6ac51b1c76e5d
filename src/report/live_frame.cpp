#include "report/live_frame.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace testberth::report {
namespace {

constexpr size_t kWidestFrame = 110;
constexpr size_t kWidestBar = 40;
constexpr size_t kNarrowestBar = 6;
constexpr size_t kMostRows = 12;

struct Segment {
  double share;
  Colour colour;
  std::string_view unicode;
  std::string_view ascii;
};

// The segments in turn, and the rest empty.
std::string bar(const Style& style, size_t width, std::vector<Segment> segments) {
  segments.push_back({1, Colour::kDim, "·", "."});
  std::string text;
  double share = 0;
  size_t drawn = 0;
  for (const Segment& segment : segments) {
    share = std::min(share + std::max(segment.share, 0.0), 1.0);
    std::string run;
    for (; drawn < static_cast<size_t>(std::lround(share * static_cast<double>(width))); ++drawn) {
      run += style.unicode ? segment.unicode : segment.ascii;
    }
    text += style.paint(segment.colour, run);
  }
  return text;
}

// A label, a bar and a text: the longest of `texts` for which there is room.
struct Meter {
  std::string label;
  std::vector<Segment> segments;
  std::vector<std::string> texts;
};

Meter progress_gauge(const RunRecord& run, size_t failures) {
  const auto total = static_cast<double>(std::max<size_t>(run.tests.size(), 1));
  const std::string count = fmt::format("{}/{}", run.decided, run.tests.size());
  const std::string failed = failures > 0 ? fmt::format(", {} failed", failures) : "";
  const auto left = time_left(run);
  const std::string rest = left ? fmt::format(", {} left", format_duration(*left)) : "";
  return {run.interrupted ? "stopping" : "tests",
          {{static_cast<double>(run.decided - failures) / total, Colour::kGreen, "█", "#"},
           {static_cast<double>(failures) / total, Colour::kRed, "█", "X"}},
          {fmt::format("{} in {}{}{}", count, format_duration(run.seconds), failed, rest), count + failed + rest,
           count + rest, count}};
}

Meter pool_meter(const RunRecord& run, PoolId pool) {
  Bytes used = 0;
  Bytes claimed = 0;
  for (const AttemptId id : run.leases) {
    const AttemptRecord& attempt = run.attempts[id];
    used += in_pool(attempt.used, pool);
    claimed += std::max(in_pool(attempt.used, pool), in_pool(attempt.reserved, pool));
  }
  const DeviceRecord& record = run.devices[pool];
  const bool is_limited = record.limit < record.device.bytes;
  const Bytes size =
      std::max<Bytes>(std::min(record.limit, record.device.bytes), 1) * (pool == kHost ? run.began.machines : 1);
  const Bytes others = is_limited ? 0 : std::max(record.outside.used_outside, record.outside.peers_reserved);
  const auto share = [size](Bytes bytes) { return static_cast<double>(bytes) / static_cast<double>(size); };
  const std::string amount = fmt::format("{} of {}", format_size(used), format_size(size));
  const std::string reserved = fmt::format("{}, {} reserved", amount, format_size(claimed));
  return {printable(record.device.name),
          {{share(used), Colour::kCyan, "█", "#"},
           {share(claimed - used), Colour::kCyan, "▒", "="},
           {share(others), Colour::kYellow, "░", "-"}},
          {others >= kMiB ? fmt::format("{}, {} others'", reserved, format_size(others)) : reserved, reserved, amount,
           fmt::format("{:.0f}%", 100 * share(used))}};
}

void add_gauges(const RunRecord& run, size_t failures, const Style& style, size_t width,
                std::vector<std::string>& lines) {
  std::vector<Meter> gauges{progress_gauge(run, failures)};
  for (PoolId pool = 0; pool < run.devices.size(); ++pool) {
    const Device& device = run.devices[pool].device;
    if (device.is_granted && !device.shares_host_memory) gauges.push_back(pool_meter(run, pool));
  }
  size_t label_width = 8;
  for (const Meter& gauge : gauges) label_width = std::max(label_width, width_of(gauge.label));
  label_width = std::min(label_width, width / 4);
  // The bars keep one width whatever the texts say, or they would flicker.
  const size_t rest = width - std::min(width, label_width + 2);
  const size_t bar_width = std::min(std::clamp(rest / 3, kNarrowestBar, kWidestBar), rest);
  for (const Meter& gauge : gauges) {
    const auto text =
        std::ranges::find_if(gauge.texts, [&](const std::string& one) { return one.size() <= rest - bar_width; });
    lines.push_back(style.fit(gauge.label, label_width) + " " + bar(style, bar_width, gauge.segments) +
                    (text == gauge.texts.end() ? "" : " " + *text));
  }
}

// What it waits for, or else what it uses of a GPU, or else of the host.
std::string memory_note(const AttemptRecord& attempt) {
  if (!attempt.held_for.empty()) return "wants " + format_size(attempt.held_for.begin()->second);
  Bytes gpu = 0;
  for (PoolId pool = kHost + 1; pool < attempt.used.size(); ++pool) gpu = std::max(gpu, attempt.used[pool]);
  if (gpu > 0) return format_size(gpu) + " GPU";
  return attempt.used.empty() ? "" : format_size(attempt.used[kHost]) + " host";
}

std::string attempt_row(const RunRecord& run, const AttemptRecord& attempt, const Style& style, size_t width,
                        size_t name_width) {
  std::pair<std::string_view, Colour> state{attempt.alone ? "alone" : "running", Colour::kCyan};
  if (attempt.end) state = {"leftover", Colour::kDim};
  if (!attempt.held_for.empty()) state = {"held", Colour::kYellow};
  if (attempt.stop) state = {"ending", Colour::kMagenta};
  constexpr size_t kLead = 17;
  constexpr size_t kNote = 16;
  const bool has_note = width >= kLead + kNote + std::min<size_t>(name_width, 12);
  const size_t room = width - std::min(width, kLead + (has_note ? kNote : 0));
  return fmt::format("{} {:>6}  {}{}", style.paint(state.second, fmt::format("{:>8}", state.first)),
                     format_duration(run.seconds - attempt.start),
                     style.fit(printable(run.name_of(attempt)), std::min(room, name_width)),
                     has_note ? fmt::format("{:>{}}", memory_note(attempt), kNote) : "");
}

void add_rows(const RunRecord& run, const Style& style, size_t width, std::vector<std::string>& lines) {
  std::vector<const AttemptRecord*> active;
  size_t running = 0;
  size_t name_width = 0;
  for (const AttemptId id : run.leases) {
    active.push_back(&run.attempts[id]);
    running += run.attempts[id].end ? 0 : 1;
    name_width = std::max(name_width, width_of(printable(run.name_of(run.attempts[id]))));
  }
  std::stable_partition(active.begin(), active.end(),
                        [](const AttemptRecord* attempt) { return !attempt->held_for.empty(); });
  const size_t free_rows = style.rows - std::min(style.rows, lines.size() + 3);
  const size_t shown = std::min({active.size(), free_rows, kMostRows});
  for (size_t i = 0; i < shown; ++i) lines.push_back(attempt_row(run, *active[i], style, width, name_width));

  const size_t queued = run.tests.size() - run.decided - running;
  std::string last = fmt::format("{:>8} {}", "queued", count_of(queued, "test"));
  if (shown < active.size()) last += fmt::format(", {} more running", active.size() - shown);
  if (queued > 0 && running == 0 && !run.interrupted) last += ", waiting for other programs to free memory";
  lines.push_back(style.paint(Colour::kDim, last.substr(0, width)));
}

}  // namespace

std::optional<Seconds> time_left(const RunRecord& run) {
  Seconds slot_time = 0;
  Seconds gpu_time = 0;
  Seconds longest = 0;
  size_t unknown = 0;
  const std::vector<Device> devices = run.all_devices();
  for (const TestRecord& test : run.tests) {
    if (test.decided) continue;
    const Profile* profile = profile_for(test.listed.profiles, devices);
    if (profile == nullptr) {
      ++unknown;
      continue;
    }
    const AttemptRecord* last = test.outcomes.empty() ? nullptr : &run.attempt_of(test.outcomes.back());
    const Seconds rest =
        std::max(profile->seconds - (last == nullptr || last->end ? 0 : run.seconds - last->start), 0.0);
    longest = std::max(longest, rest);
    slot_time += rest * std::min(test.listed.processors, run.began.jobs) / run.began.jobs;
    const auto gpu = std::ranges::find(devices, profile->device_kind, &Device::kind);
    if (gpu->shares_host_memory) continue;
    gpu_time += rest * std::min(static_cast<double>(profile->gpu.value_or(0)) / static_cast<double>(gpu->bytes), 1.0);
  }
  if (unknown > 0 && run.decided == 0) return std::nullopt;
  const Seconds pace = unknown > 0 ? run.seconds / static_cast<double>(run.decided) : 0;
  const auto gpus =
      std::ranges::count_if(devices, [](const Device& one) { return one.is_granted && !one.shares_host_memory; }) - 1;
  return std::max({slot_time, gpu_time / static_cast<double>(std::max<std::ptrdiff_t>(gpus, 1)), longest}) +
         pace * static_cast<double>(unknown);
}

std::vector<std::string> live_frame(const RunRecord& run, size_t failures, const Style& style) {
  const size_t width = std::min(style.columns - 1, kWidestFrame);  // writing to the last column may wrap
  std::vector<std::string> lines{""};
  add_gauges(run, failures, style, width, lines);
  add_rows(run, style, width, lines);
  lines.resize(std::min(lines.size(), style.rows - 1));
  return lines;
}

}  // namespace testberth::report
