// Changing a history file without losing what is in it.
#pragma once

#include <functional>

#include "history/history_file.h"

namespace testberth::history {

// Says now what would stop change_file() later.
Result<> check_changeable(const std::filesystem::path& path);

// Reads the file, passes it to `change`, and replaces it if that changed a line. Others who do so wait their turn.
// A file that cannot be read, or that would not be written back as it is, stays untouched.
Result<> change_file(const std::filesystem::path& path, const std::function<void(HistoryFile&)>& change);

// Of copies of `base` that were updated apart, as by shards. A line that only one has changed is taken from that one.
HistoryFile merged(const HistoryFile& base, const std::vector<HistoryFile>& copies);

}  // namespace testberth::history
