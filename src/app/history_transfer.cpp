#include "app/history_transfer.h"

#include <algorithm>

#include "app/places.h"
#include "app/preparation.h"
#include "base/paths.h"
#include "base/text.h"
#include "history/file_update.h"
#include "history/rounding.h"
#include "platform/files.h"
#include "report/ctest_resources.h"
#include "run/local_machine.h"

namespace testberth::app {
namespace {

// As one sample for each profile, and only where that tells the database something new.
void store_lines(const history::HistoryFile& file, const std::string& configuration, const HistoryStore& store) {
  for (const Role role : kAllRoles) {
    const history::Profiles heard = history::profiles_in(file, configuration, role);
    if (heard.empty()) continue;
    history::History database = store.database(role, configuration);
    history::Profiles own = database.all_profiles();
    history::Tracks tracks;
    for (const auto& [test, profiles] : heard) {
      if (profiles.front().track != TrackRecord())
        tracks[test] = history::with_imported(own[test], profiles).front().track;
      history::Line known;
      revise(known, own[test]);
      for (size_t place = profiles.size(); place-- > 0;) {
        if (revise(known, {profiles[place]})) database.add(test, history::sample_like(profiles[place]));
      }
    }
    database.save(history::History::IfBusy::kWait);
    database.set_tracks(tracks);
  }
  store.database(Role::kTest, configuration).change_baselines(history::baselines_in(file, configuration));
}

// Those of its cases too, in case it was run with --split.
std::vector<Profile> profiles_with_cases(const Test& test, const history::Profiles& all) {
  history::Line line;
  if (const auto own = all.find({test.name, test.occurrence}); own != all.end()) return own->second;
  const std::string prefix = test.name + "/";
  for (auto next = all.lower_bound({prefix}); next != all.end() && next->first.name.starts_with(prefix); ++next)
    merge_line(line, {next->second});
  return line.profiles;
}

}  // namespace

Result<std::string> export_history(const Operands& files, HistoryStore& store) {
  const std::string& configuration = store.workspace().build_type;
  const std::string target = files.empty() ? store.options().history_file : files.front();
  size_t lines = 0;
  const auto add_database = [&](history::HistoryFile& file) {
    // Not commands: they are the whole machine's, and named by their arguments, which may be private.
    for (const Role role : {Role::kTest, Role::kStep, Role::kCompile}) {
      for (const auto& [test, profiles] : store.database(role, configuration).all_profiles()) {
        history::Line& line = file[{configuration, std::string(name_of(role)), test}];
        revise(line, profiles);
        line.track.merge(profiles.front().track);
      }
    }
    for (const auto& [key, figure] : store.history().baselines())
      file[history::line_of(key, configuration)].accepted.try_emplace(key.measure, figure);  // the file's win
    lines = file.size();
  };
  if (target.empty() || target == "-") {
    history::HistoryFile file;
    add_database(file);
    return history::history_text(file);
  }
  TRY(history::change_file(target, add_database));
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(target, ignored) || target.starts_with("/dev/")) return "";
  return fmt::format("{} has {}.\n", printable(target), count_of(lines, "line"));
}

Result<std::string> import_history(const Operands& files, HistoryStore& store, bool into_database) {
  const std::string& base = store.options().history_file;
  if (files.empty() && base.empty()) return fail("testberth history import needs a file");
  std::vector<history::HistoryFile> copies;
  for (const std::string& name : files.empty() ? Operands{base} : files) {
    const std::string path = name == "-" ? platform::kStandardInput : name;
    std::error_code ignored;
    if (name != "-" && !std::filesystem::exists(path, ignored))
      return fail("cannot read {}: there is no such file", path);
    TRY_LET(copy, history::read_history_file(path));
    copies.push_back(std::move(copy));
  }
  history::HistoryFile all = history::merged({}, copies);
  if (!base.empty() && !files.empty())
    TRY(history::change_file(base, [&](history::HistoryFile& file) { all = file = history::merged(file, copies); }));
  if (into_database && state_folder(store.options().environment).empty())
    return fail("{} is not set, so there is no history to import into; set TESTBERTH_STATE_DIR",
                platform::kConventions.home_variable);
  std::set<std::string> configurations;
  for (const auto& [key, line] : all) configurations.insert(key.configuration);
  for (const std::string& configuration : configurations) {
    if (into_database) store_lines(all, configuration, store);
  }
  return fmt::format("Imported {}.\n", count_of(all.size(), "line"));
}

Result<std::string> export_resources(const Operands& folders, HistoryStore& store, sources::TestSource& source) {
  const suite::Workspace& workspace = store.workspace();
  const Environment& environment = store.options().environment;
  TRY_LET(suite, all_tests_of(source, store.options(), store.history()));
  const history::Profiles profiles = store.history().all_profiles();
  if (profiles.empty()) return fail("no test in {} has a history yet; run testberth there first", workspace.directory);
  std::vector<report::MeasuredTest> tests;
  tests.reserve(suite.tests.size());
  for (const Test& test : suite.tests) tests.push_back({&test, profiles_with_cases(test, profiles)});

  TRY_LET(installation, run::Installation::locate());
  const devices::Inventory inventory =
      run::begin_discovery(installation, environment, "").finish(devices::open_host_memory()->device());
  std::error_code ignored;
  const std::filesystem::path folder = std::filesystem::absolute(
      folders.empty() ? workspace.directory + "/resources-for-ctest" : folders.front(), ignored);
  TRY_LET(resources, report::ctest_resources(tests, inventory.list.all(), workspace.directory, path_text(folder)));
  for (const auto& [name, text] : resources.files) {
    if (std::filesystem::exists(folder / name, ignored) &&
        platform::read_bounded(folder / name).value_or("").find(report::kResourcesMark) == std::string::npos)
      return fail("{} is in the way; name a folder that is only for these files", path_text(folder / name));
    TRY(platform::check_replaceable(folder / name));
  }
  for (const auto& [name, text] : resources.files) TRY(platform::replace_file(folder / name, text));
  return fmt::format(
      "Wrote RESOURCE_GROUPS for {}, and a spec file for this machine.\n{}"
      "To try them:   ctest -j8 --test-dir {}\n"
      "To keep them:  add_subdirectory() that folder, after all others\n",
      count_of(tests.size(), "test"),
      resources.unmeasured.empty()
          ? ""
          : printable("Not measured, so given the whole GPU: " + some_of(resources.unmeasured)) + "\n",
      printable(path_text(folder.lexically_normal())));
}

}  // namespace testberth::app
