// What ctest keeps in Testing/, for other tools and for its own next run.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "sources/ctest/build_tree.h"
#include "sources/ctest/options.h"
#include "sources/source.h"

namespace testberth::ctest {

// It has the number of each test that a run finished before it was cut short, for -F.
inline std::filesystem::path checkpoint_in(const std::string& build_folder) {
  return temporary_in(build_folder) / "CTestCheckpoint.txt";
}

// None if no run has failed here. ctest then runs everything.
Result<std::optional<std::set<std::string>>> last_failures(const BuildTree& tree);

// Only Test.xml, which was asked for, is worth an error.
Result<> write_testing_folder(const Options& options, const BuildTree& tree, const sources::Suite& suite,
                              const RunRecord& run);

}  // namespace testberth::ctest
