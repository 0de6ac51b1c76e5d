
#include "app/source_choice.h"

#include "app/output.h"
#include "sources/commands/commands_source.h"
#include "sources/ctest/ctest_source.h"
#include "sources/meson/meson_source.h"
#include "sources/plain_source.h"
#include "sources/pytest/pytest_source.h"

namespace testberth::app {
namespace {

// A folder may have had runs of several kinds, and then the last one counts.
bool has_plain_records(const std::string& directory) {
  std::error_code lacks_plain;
  std::error_code ignored;
  const auto plain = std::filesystem::last_write_time(sources::plain_records_in(directory), lacks_plain);
  return !lacks_plain && plain >= std::filesystem::last_write_time(ctest::records_in(directory), ignored);
}

}  // namespace

Result<std::unique_ptr<sources::TestSource>> open_source(const Options& options, bool needs_tests) {
  const std::string& directory = options.test_dir;
  const bool reruns_failed = options.ctest.rerun_failed;
  if (options.suite_kind == SuiteKind::kPytest) {
    return pytest::open_source(
        {directory, options.python, options.test_arguments, options.pytest(), reruns_failed, options.is_on_slurm()},
        options.environment, {print, print_error});
  }
  if (options.suite_kind == SuiteKind::kCommands)
    return commands::open_source(options.operands.front(), directory, reruns_failed);
  if (options.suite_kind == SuiteKind::kMeson || (!needs_tests && meson::is_build_folder(directory)))
    return meson::open_source(directory, reruns_failed);
  if (!needs_tests && has_plain_records(directory))
    return sources::plain_workspace(directory, SuiteKind::kOther).map(sources::make_source_without_tests);
  TRY_LET(tree,
          ctest::open_build_tree(options.test_dir, options.configuration, options.ctest.overwritten, needs_tests));
  return ctest::make_source(std::move(tree), options.ctest, {print, print_error}, print_warning);
}

Result<suite::Workspace> workspace_at(const std::string& directory, const std::string& configuration) {
  TRY_LET(tree, ctest::open_build_tree(directory, configuration));
  return static_cast<const suite::Workspace&>(tree);
}

suite::Workspace workspace_around(const std::string& directory) {
  const ctest::BuildTree tree = ctest::build_tree_around(directory);
  return static_cast<const suite::Workspace&>(tree);
}

std::string settings_file_of(const Options& options) {
  // The settings may name the Python without which that source cannot be opened.
  if (options.suite_kind == SuiteKind::kPytest)
    return sources::plain_workspace(options.test_dir, options.suite_kind).value_or(suite::Workspace()).settings_file;
  const auto source = open_source(options, options.command == Command::kRun);
  return source ? (*source)->workspace().settings_file : "";
}

std::filesystem::path records_folder_of(const Options& options) {
  return has_plain_records(options.test_dir) ? sources::plain_records_in(options.test_dir)
                                             : ctest::records_in(options.test_dir);
}

}  // namespace testberth::app
