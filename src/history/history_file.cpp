#include "history/history_file.h"

#include <charconv>
#include <cmath>

#include "base/paths.h"
#include "base/text.h"
#include "history/curve_text.h"
#include "model/outcome.h"
#include "platform/files.h"

namespace testberth::history {
namespace {

constexpr std::string_view kHeading = "testberth-history";
constexpr int kTextFormat = 2;

constexpr std::array<std::pair<std::string_view, bool Traits::*>, 10> kHabitWords{
    {{"needs-all-gpus", &Traits::needs_all},
     {"sampled", &Traits::is_sampled},
     {"doubtful", &Traits::needs_solo_measurement},
     {"needs-quiet", &Traits::needs_quiet},
     {"needs-whole", &Traits::needs_whole},
     {"pool", &Traits::has_pool},
     {"held", &Traits::was_held},
     {"needs-peak", &Traits::needs_peak},
     {"needs-gpu-time", &Traits::needs_gpu_time},
     {"needs-turn", &Traits::needs_turn}}};

// ---- Writing ----

std::string as_word(std::string_view text) {
  std::string escaped;
  for (std::string_view rest = text; !rest.empty();) {
    const size_t length = rest.front() == '\t' || rest.front() == '\n' ? 0 : printable_length(rest);
    if (rest.front() == '"' || rest.front() == '\\') escaped += '\\';
    escaped += length > 0 ? std::string(rest.substr(0, length))
                          : fmt::format("\\x{:02x}", static_cast<unsigned char>(rest.front()));
    rest.remove_prefix(std::max<size_t>(length, 1));
  }
  return escaped.empty() || escaped.find_first_of(" \\") != std::string::npos ? '"' + escaped + '"' : escaped;
}

std::string exact_size(Bytes bytes) {
  if (bytes == 0 || bytes % kKiB != 0) return fmt::format("{}B", bytes);
  return bytes % kMiB == 0 ? fmt::format("{}MiB", bytes / kMiB) : fmt::format("{}KiB", bytes / kKiB);
}

std::string exact_time(Seconds seconds) {
  std::string text = fmt::format("{:.3f}", seconds);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text + "s";
}

std::string figures_of(const Profile& profile) {
  std::string text = fmt::format(" | time={} host-memory={}", exact_time(profile.seconds), exact_size(profile.host));
  const Traits& traits = profile.traits;
  if (profile.gpu) text += " gpu-memory=" + exact_size(*profile.gpu);
  if (profile.gpu_overhead) text += " driver=" + exact_size(*profile.gpu_overhead);
  for (size_t place = 0; place < traits.peaks.size(); ++place)
    text += (place == 0 ? " peaks=" : ",") + exact_size(traits.peaks[place]);
  if (!traits.curve.empty()) text += " curve=" + curve_text(traits);
  if (traits.gpu_time.busy > 0)
    text +=
        fmt::format(" gpu-time={} other-time={}", exact_time(traits.gpu_time.busy), exact_time(traits.gpu_time.rest));
  if (traits.offered > 0) text += " offered=" + exact_size(traits.offered);
  if (profile.output_bytes) text += " output=" + exact_size(*profile.output_bytes);
  if (profile.cores) text += fmt::format(" cores={:.1f}", *profile.cores);
  if (!profile.device_kind.empty()) text += " on=" + as_word(profile.device_kind);
  if (!traits.own_device.empty()) text += " own-device=" + as_word(traits.own_device);
  for (const auto& [word, habit] : kHabitWords) text += traits.*habit ? fmt::format(" {}", word) : "";
  return text + (profile.lower_bound ? " never-passed" : "");
}

std::string figures_of(const Line& line) {
  std::string text;
  for (const Profile& profile : line.profiles) text += figures_of(profile);
  if (line.track != TrackRecord()) text += " | lately";
  if (!line.track.verdicts.empty()) text += " verdicts=" + line.track.verdicts;
  for (const std::string& lock : line.track.locks) text += " lock=" + as_word(lock);
  if (!line.accepted.empty()) text += " | accepted";
  for (const auto& [measure, figure] : line.accepted)
    text += fmt::format(" {}={}", name_of(measure),
                        measure == Measure::kTime ? exact_time(figure) : exact_size(std::llround(figure)));
  return text;
}

// The oldest that can hold it, so that an older release goes on reading a file in which nothing is new.
int format_for(const HistoryFile& file) {
  const auto needs_format_2 = [](const Profile& profile) {
    const Traits& traits = profile.traits;
    return !traits.curve.empty() || traits.gpu_time.busy > 0 || traits.was_held || traits.needs_peak ||
           traits.needs_gpu_time || traits.needs_turn;
  };
  const auto has_news = [&](const auto& entry) {
    return entry.second.track != TrackRecord() || std::ranges::any_of(entry.second.profiles, needs_format_2);
  };
  return std::ranges::any_of(file, has_news) ? 2 : 1;
}

// ---- Reading ----

Result<std::vector<std::string>> words_of(std::string_view line) {
  std::vector<std::string> words(1);
  bool is_quoted = false;
  for (size_t at = 0; at < line.size(); ++at) {
    if (line[at] == '"') {
      is_quoted = !is_quoted;
    } else if (!is_quoted && (line[at] == ' ' || line[at] == '\t')) {
      if (line[at - 1] != ' ' && line[at - 1] != '\t') words.emplace_back();  // the line is trimmed
    } else if (!line.substr(at).starts_with("\\x")) {
      if (line[at] == '\\' && at + 1 < line.size()) ++at;
      words.back() += line[at];
    } else {
      const std::string_view digits = line.substr(at + 2, 2);
      unsigned char byte = 0;
      if (digits.size() < 2 || std::from_chars(digits.data(), digits.data() + 2, byte, 16).ptr != digits.data() + 2)
        return fail("\\x needs two hexadecimal digits");
      words.back() += static_cast<char>(byte);
      at += 3;
    }
  }
  if (is_quoted) return fail("a quote is not closed");
  return words;
}

// The bounds keep the scheduler's sums from overflowing.
Result<Bytes> amount_in(std::string_view text) {
  TRY_LET(size, parse_size(text));
  if (size.is_share || size.value >= 0x1p52) return fail("'{}' is not a possible amount", text);
  return size.of(0);
}

Result<double> time_in(std::string_view text) {
  TRY_LET(seconds, parse_duration(text));
  if (seconds >= 1e9) return fail("'{}' is too large", text);
  return seconds;
}

Result<> read_figure(std::string_view key, std::string_view value, Profile& profile) {
  const auto set = [](auto& target, const auto& parsed) { return parsed.map([&](auto read) { target = read; }); };
  if (key == "time") return set(profile.seconds, time_in(value));
  if (key == "host-memory") return set(profile.host, amount_in(value));
  if (key == "gpu-memory") return set(profile.gpu, amount_in(value));
  if (key == "driver") return set(profile.gpu_overhead, amount_in(value));
  if (key == "offered") return set(profile.traits.offered, amount_in(value));
  if (key == "output") return set(profile.output_bytes, amount_in(value));
  if (key == "cores") return set(profile.cores, time_in(value));
  if (key == "curve") return read_curve(value, profile.traits);
  if (key == "gpu-time") return set(profile.traits.gpu_time.busy, time_in(value));
  if (key == "other-time") return set(profile.traits.gpu_time.rest, time_in(value));
  const auto habit = std::ranges::find(kHabitWords, key, &std::pair<std::string_view, bool Traits::*>::first);
  if (key == "peaks") {
    for (const std::string_view peak : split(value, ','))
      TRY(set(profile.traits.peaks.emplace_back(), amount_in(peak)));
  } else if (key == "on") {
    profile.device_kind = value;
  } else if (key == "own-device") {
    profile.traits.own_device = value;
  } else if (key == "never-passed") {
    profile.lower_bound = true;
    profile.passes = 0;
  } else if (habit != kHabitWords.end()) {
    profile.traits.*habit->second = true;
  } else {
    return fail("'{}' is not a figure", key);
  }
  return {};
}

Result<> read_accepted(const std::string& key, std::string_view value, Line& line) {
  const auto measure = value_named<Measure>(key);
  if (!measure) return fail("'{}' is not a figure that a budget accepts", key);
  double& figure = line.accepted[*measure];
  if (measure == Measure::kTime) return time_in(value).map([&](Seconds seconds) { figure = seconds; });
  return amount_in(value).map([&](Bytes bytes) { figure = static_cast<double>(bytes); });
}

Result<> read_track(const std::string& key, const std::string& value, TrackRecord& track) {
  const std::string verdicts = to_lower(value);
  if (key == "lock" && !value.empty()) {
    track.add_lock(value);
  } else if (key != "verdicts") {
    return fail("'{}' is neither verdicts=... nor lock=...", key);
  } else if (verdicts.find_first_not_of("pfr") != std::string::npos || verdicts.size() > TrackRecord::kKeptVerdicts) {
    return fail("verdicts are up to {} of the letters p, f and r", TrackRecord::kKeptVerdicts);
  } else {
    track.verdicts = verdicts;
  }
  return {};
}

// Begins a group of figures, and returns its title if it has one.
std::string open_group(const std::string& first_word, Line& line) {
  std::string title = to_lower(first_word);
  if (title == "accepted" || title == "lately") return title;
  line.profiles.push_back({.passes = 1});
  return "";
}

Result<> read_line(const std::vector<std::string>& words, HistoryFile& file) {
  const std::string kind = to_lower(words[0]);
  if (!value_named<Budgeted>(kind) && !value_named<Role>(kind))
    return fail("a line begins with test, command, compile, step or file, and not with '{}'", words[0].substr(0, 40));
  if (words.size() < 5 || words.back() == "|") return fail("the line is cut short");
  LineKey key{to_lower(words[1]), kind, {words[2]}};
  Line line;
  std::string title;
  for (size_t at = 3; at < words.size(); ++at) {
    const size_t equals = words[at].find('=');
    const std::string name = to_lower(words[at].substr(0, equals));
    const std::string value = equals == std::string::npos ? "" : words[at].substr(equals + 1);
    if (name == "|") {
      title = open_group(at + 1 < words.size() ? words[at + 1] : "", line);
      if (!title.empty()) ++at;
    } else if (!title.empty()) {
      TRY(title == "lately" ? read_track(name, value, line.track) : read_accepted(name, value, line));
    } else if (!line.profiles.empty()) {
      TRY(read_figure(name, value, line.profiles.back()));
    } else if (const auto number = parse_integer(value); name == "occurrence" && number > 0 && number < 1 << 30) {
      key.test.occurrence = static_cast<int>(number.value_or(0));
    } else {
      return fail("'{}' stands where '|' should", words[at]);
    }
  }
  merge_line(file[key], line);  // files that were joined end to end have a test twice
  return {};
}

Result<> read_text_line(std::string_view text, bool& has_heading, HistoryFile& file) {
  for (const std::string_view marker : {"<<<<<<<", "|||||||", "=======", ">>>>>>>"}) {
    if (text.starts_with(marker))
      return fail("this is a merge conflict marker; delete the markers, and the lines of both sides will be merged");
  }
  if (text.empty()) return {};
  TRY_LET(words, words_of(text));
  if (to_lower(words[0]) != kHeading)
    return has_heading ? read_line(words, file) : fail("a history file begins with '{} 1' or a later format", kHeading);
  const std::int64_t format = parse_integer(words.back()).value_or(0);
  if (format > kTextFormat)
    return fail("this is format {}, from a newer testberth; this one reads up to format {}", format, kTextFormat);
  if (format < 1) return fail("'{}' needs its format's number", kHeading);
  has_heading = true;
  return {};
}

}  // namespace

Result<HistoryFile> read_history_file(const std::filesystem::path& path) {
  TRY_LET(text, read_history_text(path));
  return parse_history(text, path_text(path));
}

Result<std::string> read_history_text(const std::filesystem::path& path) {
  std::error_code error;
  return path == platform::kStandardInput || std::filesystem::exists(path, error) || error
             ? platform::read_bounded(path)
             : "";
}

Result<HistoryFile> parse_history(std::string_view text, const std::string& file_name) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    return fail("{}:1: this is UTF-16; save it as UTF-8", file_name);
  HistoryFile file;
  bool has_heading = false;
  const std::string clean = without_bom_and_crlf(text);
  std::string_view rest = clean;
  for (size_t number = 1; !rest.empty(); ++number) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    const Result<> read = read_text_line(trim(line), has_heading, file);
    if (!read) return fail("{}:{}: {}", file_name, number, read.error().message);
  }
  return file;
}

std::string history_text(const HistoryFile& file) {
  std::string text = fmt::format("{} {}\n", kHeading, format_for(file));
  for (const auto& [key, line] : file) {
    if (line.profiles.empty() && line.accepted.empty()) continue;
    text += fmt::format("{} {} {}", key.kind, as_word(key.configuration), as_word(key.test.name));
    if (key.test.occurrence > 0) text += fmt::format(" occurrence={}", key.test.occurrence);
    text += figures_of(line) + '\n';
  }
  return text;
}

Profiles profiles_in(const HistoryFile& file, const std::string& configuration, Role role) {
  Profiles profiles;
  const std::string wanted = to_lower(configuration);
  for (const auto& [key, line] : file) {
    if (key.configuration != wanted || key.kind != name_of(role) || line.profiles.empty()) continue;
    for (Profile& profile : profiles[key.test] = line.profiles) profile.track = line.track;
  }
  return profiles;
}

Baselines baselines_in(const HistoryFile& file, const std::string& configuration) {
  Baselines baselines;
  for (const auto& [key, line] : file) {
    const auto kind = value_named<Budgeted>(key.kind);
    if (key.configuration != configuration || !kind) continue;
    for (const auto& [measure, figure] : line.accepted)
      baselines[{*kind, key.test.name, key.test.occurrence, measure}] = figure;
  }
  return baselines;
}

LineKey line_of(const FigureKey& figure, const std::string& configuration) {
  return {configuration, std::string(name_of(figure.kind)), {figure.name, figure.occurrence}};
}

bool is_written_alike(const Line& one, const Line& other) {
  return figures_of(one) == figures_of(other);
}

void merge_line(Line& line, const Line& other) {
  for (const Profile& profile : other.profiles) {
    const auto same = std::ranges::find(line.profiles, profile.device_kind, &Profile::device_kind);
    same == line.profiles.end() ? line.profiles.push_back(profile) : merge_profile(*same, profile);
  }
  // The order is the text's, so it must not depend on what ran last. Figures from a GPU come before those without.
  std::ranges::sort(line.profiles, {}, [](const Profile& profile) {
    return std::tuple<bool, bool, std::string_view>(profile.lower_bound, profile.device_kind.empty(),
                                                    profile.device_kind);
  });
  line.track.merge(other.track);
  for (const auto& [measure, figure] : other.accepted) {
    double& kept = line.accepted.try_emplace(measure, figure).first->second;
    kept = std::min(kept, figure);
  }
}

}  // namespace testberth::history
