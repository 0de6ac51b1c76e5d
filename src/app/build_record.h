// What `testberth launch` leaves in a build folder: a journal for each file that it made.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "model/finding.h"
#include "model/run_record.h"
#include "suite/workspace.h"

namespace testberth::app {

std::filesystem::path compile_journal_in(const suite::Workspace& workspace, const std::string& product);

struct BuildRecord {
  std::vector<Compile> compiles;  // by product
  std::vector<Finding> findings;
};

// Without files that have been removed since they were made.
BuildRecord read_build_record(const suite::Workspace& workspace);

inline std::vector<Compile> compiles_in(const suite::Workspace& workspace) {
  return read_build_record(workspace).compiles;
}

}  // namespace testberth::app
