#include "history/history.h"

#include <sys/stat.h>
#include <unistd.h>

#include <ctime>

namespace testberth::history {
namespace {

namespace fs = std::filesystem;

constexpr int kFormat = 1;
constexpr int kLockPatienceMs = 10'000;
constexpr std::int64_t kKeptSamples = 20;  // for each test and kind of device

constexpr const char* kSchema = R"sql(
  CREATE TABLE tests (
    id INTEGER PRIMARY KEY,
    project TEXT NOT NULL, configuration TEXT NOT NULL, name TEXT NOT NULL, occurrence INTEGER NOT NULL,
    UNIQUE (project, configuration, name, occurrence));
  CREATE TABLE samples (
    test INTEGER NOT NULL REFERENCES tests, serial INTEGER NOT NULL,
    unix_time INTEGER NOT NULL, device_kind TEXT NOT NULL, passed INTEGER NOT NULL, seconds REAL NOT NULL,
    host_bytes INTEGER NOT NULL, gpu_bytes INTEGER, gpu_overhead_bytes INTEGER,
    PRIMARY KEY (test, serial)) WITHOUT ROWID;
)sql";

// Two first runs may get here at once, so the version is read again once the write lock is held.
void prepare_schema(Database& database) {
  const auto version = [&] { return database.first_integer("PRAGMA user_version"); };
  if (version() == 0) {
    database.execute("BEGIN IMMEDIATE");
    if (version() == 0) database.execute(fmt::format("{} PRAGMA user_version = {};", kSchema, kFormat));
    database.execute("COMMIT");
  }
  if (version() != kFormat) {
    throw DatabaseError(DatabaseError::Kind::kOther,
                        fmt::format("it has format {}, from a newer testberth", version()));
  }
}

ino_t inode_of(const fs::path& file) {
  struct stat status {};
  return stat(file.c_str(), &status) == 0 ? status.st_ino : 0;
}

// Damage that SQLite cannot see, or an edit by hand, must not reach the planner's arithmetic.
bool is_plausible(const Sample& sample) {
  constexpr Bytes kLargest = Bytes{1} << 52U;
  const auto is_size = [](Bytes bytes) { return bytes >= 0 && bytes < kLargest; };
  return is_size(sample.host) && is_size(sample.gpu.value_or(0)) && is_size(sample.gpu_overhead.value_or(0)) &&
         sample.seconds >= 0 && sample.seconds < 1e9 && (sample.gpu || sample.device_kind.empty());
}

}  // namespace

History::History(fs::path file, std::string project, std::string configuration, Warn warn)
    : file_(std::move(file)),
      project_(std::move(project)),
      configuration_(std::move(configuration)),
      warn_(std::move(warn)) {}

const std::vector<Profile>& History::profiles_of(const TestKey& test) {
  if (!profiles_) profiles_ = load();
  return (*profiles_)[test];
}

std::map<TestKey, std::vector<Profile>> History::load() {
  std::map<TestKey, std::vector<Profile>> profiles;
  use(IfBusy::kWait, [&](Database& database) {
    profiles.clear();
    database.execute("BEGIN");
    Statement tests =
        database.prepare("SELECT id, name, occurrence FROM tests WHERE project = ? AND configuration = ?");
    Statement rows = database.prepare(
        "SELECT device_kind, gpu_bytes, gpu_overhead_bytes, host_bytes, seconds, passed FROM samples "
        "WHERE test = ? ORDER BY serial DESC");
    for (tests.with(project_, configuration_); tests.step();) {
      std::vector<Sample> samples;
      for (rows.with(tests.integer(0)); rows.step();) {
        Sample sample{std::string(rows.text(0)),   rows.integer(1), rows.integer(2),
                      rows.integer(3).value_or(0), rows.real(4),    rows.integer(5) != 0};
        if (is_plausible(sample)) samples.push_back(std::move(sample));
      }
      profiles[{std::string(tests.text(1)), static_cast<int>(tests.integer(2).value_or(0))}] = profiles_from(samples);
    }
    database.execute("COMMIT");
  });
  return profiles;
}

void History::save(IfBusy if_busy) {
  if (unsaved_.empty()) return;
  use(if_busy, [&](Database& database) {
    database.execute("BEGIN IMMEDIATE");
    Statement add_test = database.prepare(
        "INSERT INTO tests (project, configuration, name, occurrence) VALUES (?, ?, ?, ?) "
        "ON CONFLICT DO UPDATE SET occurrence = occurrence RETURNING id");
    Statement add_sample = database.prepare(
        "INSERT INTO samples SELECT ?1, coalesce(max(serial), 0) + 1, ?2, ?3, ?4, ?5, ?6, ?7, ?8 FROM samples WHERE "
        "test = ?1");
    Statement prune = database.prepare(
        "DELETE FROM samples WHERE test = ?1 AND device_kind = ?2 AND serial <= "
        "(SELECT serial FROM samples WHERE test = ?1 AND device_kind = ?2 ORDER BY serial DESC LIMIT 1 OFFSET ?3)");
    const std::int64_t now = std::time(nullptr);
    for (const auto& [test, sample] : unsaved_) {
      add_test.with(project_, configuration_, test.name, std::int64_t{test.occurrence}).step();
      const std::optional<std::int64_t> id = add_test.integer(0);
      add_test.step();
      add_sample
          .with(id, now, sample.device_kind, std::int64_t{sample.passed ? 1 : 0}, sample.seconds, sample.host,
                sample.gpu, sample.gpu_overhead)
          .step();
      prune.with(id, sample.device_kind, kKeptSamples).step();
    }
    database.execute("COMMIT");
    unsaved_.clear();
  });
  if (given_up_) unsaved_.clear();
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
  if (database_ && inode_of(file_) == inode_) return *database_;
  std::error_code error;
  fs::create_directories(file_.parent_path(), error);
  if (error) throw DatabaseError(DatabaseError::Kind::kOther, error.message());
  Database& database = database_.emplace(file_);
  inode_ = inode_of(file_);
  database.wait_for_locks(kLockPatienceMs);
  database.execute("PRAGMA synchronous = NORMAL");
  prepare_schema(database);
  return database;
}

void History::set_aside(const std::string& why) {
  database_.reset();
  if (inode_of(file_) != inode_) return;  // another run was quicker
  const std::string aside = fmt::format("{}.corrupt-{}-{}", file_.string(), std::time(nullptr), getpid());
  std::error_code error;
  fs::rename(file_, aside, error);
  if (error) return give_up(fmt::format("{}, and it cannot be set aside: {}", why, error.message()));
  fs::rename(file_.string() + "-journal", aside + "-journal", error);
  warn_(fmt::format("the history {} is corrupt ({}); it is set aside as {}, and a new one begun", file_.string(), why,
                    aside));
}

void History::give_up(const std::string& why) {
  given_up_ = true;
  database_.reset();
  warn_(fmt::format("cannot use the history {}: {}; this run's figures are not kept", file_.string(), why));
}

}  // namespace testberth::history
