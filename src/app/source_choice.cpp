
#include "app/source_choice.h"

#include "app/output.h"
#include "sources/ctest/ctest_source.h"

namespace testberth::app {

Result<std::unique_ptr<sources::TestSource>> open_source(const Options& options, bool needs_tests) {
  TRY_LET(tree,
          ctest::open_build_tree(options.test_dir, options.configuration, options.ctest.overwritten, needs_tests));
  return ctest::make_source(std::move(tree), options.ctest, {print, print_error});
}

Result<suite::Workspace> workspace_at(const std::string& directory, const std::string& configuration) {
  TRY_LET(tree, ctest::open_build_tree(directory, configuration));
  return static_cast<const suite::Workspace&>(tree);
}

suite::Workspace workspace_around(const std::string& directory) {
  const ctest::BuildTree tree = ctest::build_tree_around(directory);
  return static_cast<const suite::Workspace&>(tree);
}

std::filesystem::path records_folder_of(const Options& options) {
  return ctest::records_in(options.test_dir);
}

}  // namespace testberth::app
