#pragma once

#include <filesystem>
#include <map>
#include <vector>

#include "run/request.h"

namespace testberth::slurm {

// What the submitter knows of the tests. A worker opens no history: that would be SQLite on a shared folder.
Result<std::map<history::TestKey, std::vector<Profile>>> profiles_from_submitter(const std::filesystem::path& folder);

// Runs the batches that the submitter puts in `folder`, until it is dismissed, the submitter has been silent for
// `silence`, or the job is to end. `tests` are those of `request`.
Result<> work(const std::filesystem::path& folder, run::Request request, std::vector<Test>& tests, Seconds silence);

}  // namespace testberth::slurm
