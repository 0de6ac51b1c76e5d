#include "history/schema.h"

#include <fmt/format.h>

#include <array>
#include <ctime>

namespace testberth::history {
namespace {

// Each leads from one format to the next, and a new file goes through them all. One that is released never changes.
constexpr std::array kMigrations{
    R"sql(
  CREATE TABLE tests (
    id INTEGER PRIMARY KEY,
    project TEXT NOT NULL, configuration TEXT NOT NULL, name TEXT NOT NULL, occurrence INTEGER NOT NULL,
    role TEXT NOT NULL DEFAULT 'test',
    UNIQUE (project, configuration, role, name, occurrence));
  CREATE TABLE samples (
    test INTEGER NOT NULL REFERENCES tests, serial INTEGER NOT NULL,
    unix_time INTEGER NOT NULL, device_kind TEXT NOT NULL, passed INTEGER NOT NULL, seconds REAL NOT NULL,
    host_bytes INTEGER NOT NULL, gpu_bytes INTEGER, gpu_overhead_bytes INTEGER,
    gpu_peaks TEXT NOT NULL DEFAULT '', own_device TEXT NOT NULL DEFAULT '', needs_all_gpus INTEGER NOT NULL DEFAULT 0,
    gpu_is_sampled INTEGER NOT NULL DEFAULT 0, gpu_is_doubtful INTEGER NOT NULL DEFAULT 0,
    needs_quiet INTEGER NOT NULL DEFAULT 0, offered_bytes INTEGER NOT NULL DEFAULT 0,
    millicores INTEGER, output_bytes INTEGER, flaky INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (test, serial)) WITHOUT ROWID;
)sql",
    R"sql(
  CREATE TABLE baselines (
    project TEXT NOT NULL, configuration TEXT NOT NULL, kind TEXT NOT NULL, name TEXT NOT NULL,
    occurrence INTEGER NOT NULL, measure TEXT NOT NULL, figure REAL NOT NULL,
    PRIMARY KEY (project, configuration, kind, name, occurrence, measure)) WITHOUT ROWID;
  CREATE TABLE upkeep (pruned_at INTEGER NOT NULL);
  INSERT INTO upkeep VALUES (0);
)sql",
    R"sql(
  ALTER TABLE samples ADD curve TEXT NOT NULL DEFAULT '';
  ALTER TABLE samples ADD gpu_busy_seconds REAL NOT NULL DEFAULT 0;
  ALTER TABLE samples ADD gpu_rest_seconds REAL NOT NULL DEFAULT 0;
)sql",
    R"sql(
  ALTER TABLE tests ADD verdicts TEXT NOT NULL DEFAULT '';
  ALTER TABLE tests ADD locks TEXT NOT NULL DEFAULT '';
)sql"};

constexpr std::int64_t kDay = std::int64_t{24} * 60 * 60;
constexpr std::int64_t kKeptDays = 180;

}  // namespace

void migrate(Database& database) {
  constexpr auto kFormat = std::ssize(kMigrations);
  const auto usable_format = [&] {
    const std::int64_t format = database.first_integer("PRAGMA user_version");
    if (format < 0) throw DatabaseError(DatabaseError::Kind::kCorrupt, "its format is negative");
    if (format > kFormat)
      throw DatabaseError(DatabaseError::Kind::kOther, fmt::format("it has format {}, from a newer testberth", format));
    return format;
  };
  if (usable_format() == kFormat) return;
  // Two runs may get here at once, so the format is read again once the write lock is held.
  database.execute("BEGIN IMMEDIATE");
  for (std::int64_t format = usable_format(); format < kFormat; ++format)
    database.execute(kMigrations[static_cast<size_t>(format)]);
  database.execute(fmt::format("PRAGMA user_version = {}; COMMIT", kFormat));
}

void prune_if_due(Database& database) {
  const std::int64_t now = std::time(nullptr);
  const std::int64_t last = database.first_integer("SELECT pruned_at FROM upkeep");
  if (last <= now && last > now - kDay) return;
  // Baselines stay: to lose one would accept whatever comes next.
  database.execute(
      fmt::format("DELETE FROM tests WHERE "
                  "coalesce((SELECT unix_time FROM samples WHERE test = id ORDER BY serial DESC LIMIT 1), 0) < {};"
                  "DELETE FROM samples WHERE test NOT IN (SELECT id FROM tests);"
                  "UPDATE upkeep SET pruned_at = {}",
                  now - kKeptDays * kDay, now));
}

}  // namespace testberth::history
