#include "history/history.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ctime>

#include "base/paths.h"
#include "base/text.h"
#include "history/curve_text.h"
#include "history/schema.h"
#include "model/outcome.h"
#include "platform/files.h"
#include "platform/this_process.h"

namespace testberth::history {
namespace {

namespace fs = std::filesystem;

constexpr int kLockPatienceMs = 10'000;
constexpr std::int64_t kKeptSamples = 20;  // for each test and kind of device
constexpr std::int64_t kCompilesForEachPruning = 256;

// Damage that SQLite cannot see, or an edit by hand, must not reach the scheduler's arithmetic.
bool is_plausible(const Sample& sample) {
  constexpr Bytes kLargest = Bytes{1} << 52U;
  const auto is_size = [](Bytes bytes) { return bytes >= 0 && bytes < kLargest; };
  const auto is_time = [](Seconds seconds) { return seconds >= 0 && seconds < 1e9; };
  return is_size(sample.host) && is_size(sample.gpu.value_or(0)) && is_size(sample.gpu_overhead.value_or(0)) &&
         is_time(sample.seconds) && is_time(sample.traits.gpu_time.busy) && is_time(sample.traits.gpu_time.rest) &&
         is_size(sample.traits.offered) && std::ranges::all_of(sample.traits.peaks, is_size);
}

// The column needs_quiet has a bit for each of these, from the lowest.
constexpr std::array kTraitBits{&Traits::needs_quiet, &Traits::needs_whole,    &Traits::has_pool,  &Traits::was_held,
                                &Traits::needs_peak,  &Traits::needs_gpu_time, &Traits::needs_turn};

constexpr const char* kSampleColumns =
    "device_kind, gpu_bytes, gpu_overhead_bytes, host_bytes, seconds, passed, gpu_peaks, own_device, needs_all_gpus, "
    "gpu_is_sampled, gpu_is_doubtful, needs_quiet, offered_bytes, millicores, output_bytes, flaky, unix_time, curve, "
    "gpu_busy_seconds, gpu_rest_seconds";

Sample sample_in(const Statement& row) {
  const auto is_set = [&](int column, std::int64_t bits = -1) { return (row.integer(column).value_or(0) & bits) != 0; };
  Sample sample{.device_kind = std::string(row.text(0)),
                .gpu = row.integer(1),
                .gpu_overhead = row.integer(2),
                .host = row.integer(3).value_or(0),
                .seconds = row.real(4),
                .passed = is_set(5),
                .traits = {.own_device = std::string(row.text(7)),
                           .needs_all = is_set(8),
                           .is_sampled = is_set(9),
                           .needs_solo_measurement = is_set(10),
                           .offered = row.integer(12).value_or(0),
                           .gpu_time = {row.real(18), row.real(19)}},
                .output_bytes = row.integer(14),
                .is_flaky = is_set(15),
                .unix_time = row.integer(16).value_or(0)};
  for (size_t bit = 0; bit < kTraitBits.size(); ++bit)
    sample.traits.*kTraitBits[bit] = is_set(11, std::int64_t{1} << bit);
  if (const auto millicores = row.integer(13); millicores >= 0) sample.cores = static_cast<double>(*millicores) / 1000;
  for (const std::string_view peak : split(row.text(6), ' '))
    sample.traits.peaks.push_back(parse_integer(peak).value_or(-1));
  if (!row.text(17).empty()) static_cast<void>(read_curve(row.text(17), sample.traits));  // a damaged one is flat
  return sample;
}

// A lock may be named after a file or a test, and so hold any byte but NUL.
constexpr char kBetweenLocks = '\0';

TrackRecord track_in(std::string_view verdicts, std::string_view locks) {
  TrackRecord track{std::string(verdicts)};
  for (const std::string_view lock : split(locks, kBetweenLocks)) track.add_lock(std::string(lock));
  return track;
}

void insert(Statement& statement, std::optional<std::int64_t> test, const Sample& sample) {
  const auto flag = [](bool is_set) { return std::int64_t{is_set ? 1 : 0}; };
  const Traits& traits = sample.traits;
  const std::string peaks = fmt::format("{}", fmt::join(traits.peaks, " "));
  const std::string curve = curve_text(traits);
  std::int64_t bits = 0;
  for (size_t bit = 0; bit < kTraitBits.size(); ++bit) bits += flag(traits.*kTraitBits[bit]) << bit;
  statement
      .with(test, sample.device_kind, sample.gpu, sample.gpu_overhead, sample.host, sample.seconds, flag(sample.passed),
            peaks, traits.own_device, flag(traits.needs_all), flag(traits.is_sampled),
            flag(traits.needs_solo_measurement), bits, traits.offered,
            sample.cores ? std::optional<std::int64_t>(1000 * *sample.cores) : std::nullopt, sample.output_bytes,
            flag(sample.is_flaky), std::int64_t{std::time(nullptr)}, curve, traits.gpu_time.busy, traits.gpu_time.rest)
      .step();
}

}  // namespace

History::History(fs::path file, std::string project, std::string configuration, Warn warn, Role role)
    : file_(std::move(file)),
      project_(std::move(project)),
      configuration_(std::move(configuration)),
      warn_(std::move(warn)),
      role_(role) {}

const std::vector<Profile>& History::profiles_of(const TestKey& test) {
  static const std::vector<Profile> kNone;
  const bool is_of_suite = policy_of(role_).is_suite;
  if (!profiles_) profiles_ = is_of_suite ? all_profiles() : Profiles();
  if (!is_of_suite) (*profiles_)[test] = with_imported(profiles_from(samples(test)[test]), imported_[test]);
  const auto known = profiles_->find(test);
  return known == profiles_->end() ? kNone : known->second;
}

Profiles History::all_profiles() {
  Profiles all;
  read_samples(std::nullopt, [&](TestKey test, const std::vector<Sample>& kept, const TrackRecord& track) {
    for (Profile& profile : all[std::move(test)] = profiles_from(kept)) profile.track = track;
  });
  for (const auto& [test, heard] : imported_) all[test] = with_imported(std::move(all[test]), heard);
  std::erase_if(all, [](const auto& entry) { return entry.second.empty(); });
  return all;
}

void History::start_from(Profiles profiles) {
  imported_ = std::move(profiles);
  profiles_.reset();
}

std::map<TestKey, std::vector<Sample>> History::samples(const std::optional<TestKey>& only) {
  std::map<TestKey, std::vector<Sample>> all;
  read_samples(only, [&](TestKey test, std::vector<Sample> kept, const TrackRecord& /*track*/) {
    all[std::move(test)] = std::move(kept);
  });
  return all;
}

void History::read_samples(const std::optional<TestKey>& only, const OnSamples& on_samples) {
  const std::string role(name_of(role_));
  use(IfBusy::kWait, [&](Database& database) {
    database.execute("BEGIN");
    Statement tests =
        database.prepare(fmt::format("SELECT id, name, occurrence, verdicts, locks FROM "
                                     " tests WHERE project = ? AND configuration = ? AND role = ?{}",
                                     only ? " AND name = ? AND occurrence = ?" : ""));
    Statement rows =
        database.prepare(fmt::format("SELECT {} FROM samples WHERE test = ? ORDER BY serial DESC", kSampleColumns));
    only ? tests.with(project_, configuration_, role, only->name, std::int64_t{only->occurrence})
         : tests.with(project_, configuration_, role);
    while (tests.step()) {
      std::vector<Sample> kept;
      for (rows.with(tests.integer(0)); rows.step();) {
        Sample sample = sample_in(rows);
        if (is_plausible(sample)) kept.push_back(std::move(sample));
      }
      on_samples({std::string(tests.text(1)), static_cast<int>(tests.integer(2).value_or(0))}, std::move(kept),
                 track_in(tests.text(3), tests.text(4)));
    }
    database.execute("COMMIT");
  });
}

void History::save(IfBusy if_busy) {
  if (unsaved_.empty()) return;
  const std::string role(name_of(role_));
  use(if_busy, [&](Database& database) {
    database.execute("BEGIN IMMEDIATE");
    Statement add_test = database.prepare(
        "INSERT INTO tests (project, configuration, role, name, occurrence) VALUES (?, ?, ?, ?, ?) "
        "ON CONFLICT DO UPDATE SET occurrence = occurrence RETURNING id");
    Statement add_sample =
        database.prepare(fmt::format("INSERT INTO samples (test, serial, {}) SELECT ?1, coalesce(max(serial), 0) + 1, "
                                     "?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ? "
                                     "FROM samples WHERE test = ?1",
                                     kSampleColumns));
    // The last figure of GPU memory is spared, however old: it may take a device to itself to get another.
    Statement prune = database.prepare(
        "DELETE FROM samples WHERE test = ?1 AND device_kind = ?2 AND serial <= "
        "(SELECT serial FROM samples WHERE test = ?1 AND device_kind = ?2 ORDER BY serial DESC LIMIT 1 OFFSET ?3) "
        "AND serial IS NOT (SELECT max(serial) FROM samples WHERE test = ?1 AND device_kind = ?2 AND gpu_bytes "
        "NOTNULL)");
    bool may_prune = !policy_of(role_).has_bulk_history && if_busy == IfBusy::kWait;
    for (const auto& [test, sample] : unsaved_) {
      add_test.with(project_, configuration_, role, test.name, std::int64_t{test.occurrence}).step();
      const std::optional<std::int64_t> id = add_test.integer(0);
      add_test.step();
      insert(add_sample, id, sample);
      prune.with(id, sample.device_kind, kKeptSamples).step();
      may_prune |= policy_of(role_).has_bulk_history && id.value_or(1) % kCompilesForEachPruning == 0;
    }
    if (may_prune) prune_if_due(database);
    database.execute("COMMIT");
    unsaved_.clear();
  });
  if (given_up_) unsaved_.clear();
}

void History::set_tracks(const Tracks& tracks) {
  if (tracks.empty()) return;
  const std::string role(name_of(role_));
  use(IfBusy::kWait, [&](Database& database) {
    database.execute("BEGIN IMMEDIATE");
    Statement set = database.prepare(
        "UPDATE tests SET verdicts = ?, locks = ? "
        "WHERE (project, configuration, role, name, occurrence) = (?, ?, ?, ?, ?)");
    for (const auto& [test, track] : tracks) {
      const std::string locks = join(track.locks, {&kBetweenLocks, 1});
      set.with(track.verdicts, locks, project_, configuration_, role, test.name, std::int64_t{test.occurrence}).step();
    }
    database.execute("COMMIT");
  });
}

void History::forget(const std::vector<TestKey>& tests) {
  if (tests.empty()) return;
  const std::string role(name_of(role_));
  use(IfBusy::kWait, [&](Database& database) {
    database.execute("BEGIN IMMEDIATE");
    Statement drop_test = database.prepare(
        "DELETE FROM tests WHERE project = ? AND configuration = ? AND role = ? AND name = ? AND occurrence = ? "
        "RETURNING id");
    Statement drop_samples = database.prepare("DELETE FROM samples WHERE test = ?");
    for (const TestKey& test : tests) {
      for (drop_test.with(project_, configuration_, role, test.name, std::int64_t{test.occurrence}); drop_test.step();)
        drop_samples.with(drop_test.integer(0)).step();
    }
    database.execute("COMMIT");
  });
  profiles_.reset();
}

Baselines History::baselines() {
  Baselines all;
  use(IfBusy::kWait, [&](Database& database) {
    all.clear();
    Statement rows = database.prepare(
        "SELECT kind, name, occurrence, measure, figure FROM baselines "
        "WHERE project = ? AND configuration = ? AND figure BETWEEN 0 AND 1e15");
    for (rows.with(project_, configuration_); rows.step();) {
      const auto kind = value_named<Budgeted>(rows.text(0));
      const auto measure = value_named<Measure>(rows.text(3));
      if (!kind || !measure) continue;
      all[{*kind, std::string(rows.text(1)), static_cast<int>(rows.integer(2).value_or(0)), *measure}] = rows.real(4);
    }
  });
  return all;
}

void History::change_baselines(const Baselines& set, const std::vector<FigureKey>& dropped) {
  if (set.empty() && dropped.empty()) return;
  use(IfBusy::kWait, [&](Database& database) {
    const auto run = [&](Statement& statement, const FigureKey& key, auto... figure) {
      const std::string kind(name_of(key.kind));
      const std::string measure(name_of(key.measure));
      statement.with(project_, configuration_, kind, key.name, std::int64_t{key.occurrence}, measure, figure...).step();
    };
    database.execute("BEGIN IMMEDIATE");
    Statement put = database.prepare("REPLACE INTO baselines VALUES (?, ?, ?, ?, ?, ?, ?)");
    Statement drop = database.prepare(
        "DELETE FROM baselines WHERE (project, configuration, kind, name, occurrence, measure) = (?, ?, ?, ?, ?, ?)");
    for (const auto& [key, figure] : set) run(put, key, figure);
    for (const FigureKey& key : dropped) run(drop, key);
    database.execute("COMMIT");
  });
}

void History::use(IfBusy if_busy, const std::function<void(Database&)>& work) {
  for (bool is_new_file = false; !given_up_; is_new_file = true) {
    try {
      Database& database = open();
      database.wait_for_locks(if_busy == IfBusy::kWait ? kLockPatienceMs : 0);
      return work(database);
    } catch (const DatabaseError& error) {
      if (database_) database_->roll_back();
      if (error.kind == DatabaseError::Kind::kBusy && if_busy == IfBusy::kPutOff) return;
      if (error.kind != DatabaseError::Kind::kCorrupt || is_new_file) return give_up(error.what());
      set_aside(error.what());
    }
  }
}

Database& History::open() {
  // Another run may have set the file aside, or a user removed it.
  if (database_ && platform::identity_of(file_) == identity_) return *database_;
  std::error_code error;
  fs::create_directories(file_.parent_path(), error);
  if (error) throw DatabaseError(DatabaseError::Kind::kOther, error.message());
  Database& database = database_.emplace(file_);
  identity_ = platform::identity_of(file_);
  database.wait_for_locks(kLockPatienceMs);
  // Compiles have a file of their own: a flush for each would cost more than losing them all in a power cut.
  database.execute(policy_of(role_).has_bulk_history ? "PRAGMA synchronous = OFF; PRAGMA journal_mode = PERSIST"
                                                     : "PRAGMA synchronous = NORMAL");
  migrate(database);
  return database;
}

void History::set_aside(const std::string& why) {
  database_.reset();
  if (platform::identity_of(file_) != identity_) return;  // another run was quicker
  const std::string aside =
      fmt::format("{}.corrupt-{}-{}", path_text(file_), std::time(nullptr), platform::own_process_id());
  std::error_code error;
  fs::rename(file_, aside, error);
  if (error) return give_up(fmt::format("{}, and it cannot be set aside: {}", why, error.message()));
  fs::rename(path_text(file_) + "-journal", aside + "-journal", error);
  warn_(fmt::format("the history {} is corrupt ({}); it is set aside as {}, and a new one begun", path_text(file_), why,
                    aside));
}

void History::give_up(const std::string& why) {
  given_up_ = true;
  database_.reset();
  warn_(fmt::format("cannot use the history {}: {}; this run's figures are not kept", path_text(file_), why));
}

}  // namespace testberth::history
