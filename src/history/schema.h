// The database's tables: their formats, and what is cleared out of them.
#pragma once

#include "history/database.h"

namespace testberth::history {

// Brings a new or older file to this version's format, wholly or not at all. Throws if it has a newer one.
void migrate(Database& database);

// Drops whatever has not run for half a year, in any project. It looks at most once a day.
void prune_if_due(Database& database);

}  // namespace testberth::history
