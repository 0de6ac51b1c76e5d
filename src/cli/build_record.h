// What `testberth launch` leaves in a build folder: a journal for each file that it made.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "model/finding.h"
#include "model/run_record.h"

namespace testberth::cli {

std::filesystem::path compile_journal_in(const std::string& build_folder, const std::string& product);

struct BuildRecord {
  std::vector<Compile> compiles;  // by product
  std::vector<Finding> findings;
};

// Without files that have been removed since they were made.
BuildRecord read_build_record(const std::string& build_folder);

inline std::vector<Compile> compiles_in(const std::string& build_folder) {
  return read_build_record(build_folder).compiles;
}

}  // namespace testberth::cli
