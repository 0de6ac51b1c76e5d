#include "app/history_command.h"

#include <algorithm>

#include "app/history_transfer.h"
#include "app/name_choice.h"
#include "app/output.h"
#include "app/preparation.h"
#include "app/source_choice.h"
#include "budgets/budgets.h"
#include "history/file_update.h"
#include "report/history_tables.h"

namespace testberth::app {
namespace {

using Names = std::set<std::string>;

std::string title_of(const suite::Workspace& workspace) {
  return printable(workspace.project + (workspace.build_type.empty() ? "" : " (" + workspace.build_type + ")"));
}

Result<Names> choose_known(const Operands& words, HistoryStore& store) {
  Names known;
  for (const Role role : kAllRoles) {
    for (const auto& [test, profiles] : store.history(role).all_profiles()) known.insert(test.name);
  }
  for (const auto& [key, figure] : store.baselines()) known.insert(key.name);
  return choose_names(words, known, "in the history of " + title_of(store.workspace()));
}

std::vector<report::PastAttempt> past_attempts(HistoryStore& store, Role role, const history::TestKey& test) {
  std::vector<report::PastAttempt> attempts;
  auto samples = store.history(role).samples(test);
  for (const history::Sample& sample : samples[test])
    attempts.push_back({sample.unix_time, sample.is_flaky, history::profiles_from({sample}).front()});
  return attempts;
}

Result<> show_history(const Operands& words, HistoryStore& store) {
  TRY_LET(chosen, words.empty() ? Names() : choose_known(words, store));
  std::vector<report::Known> all;
  for (const Role role : kAllRoles) {
    for (auto& [test, profiles] : store.history(role).all_profiles()) {
      const report::Known& known =
          all.emplace_back(report::Known{role, test.name, test.occurrence, std::move(profiles)});
      if (chosen.contains(test.name)) print(report::trend_table(known, past_attempts(store, role, test)));
    }
  }
  if (words.empty()) print(report::history_overview(title_of(store.workspace()), all));
  for (const auto& [key, figure] : store.baselines()) {
    if (!chosen.contains(key.name)) continue;
    print(fmt::format("Budgets compare the {} of {} {} with {}\n", name_of(key.measure), name_of(key.kind),
                      printable(key.name), budgets::format_figure(key.measure, figure)));
  }
  return {};
}

// From the databases and the file. `is_unwanted` is given a kind, such as "test", and a name.
Result<std::string> forget_if(HistoryStore& store,
                              const std::function<bool(std::string_view, const std::string&)>& is_unwanted) {
  Names forgotten;
  const auto goes = [&](std::string_view kind, const std::string& name) {
    const bool is_going = is_unwanted(kind, name);
    if (is_going) forgotten.insert(name);
    return is_going;
  };
  if (!store.options().history_file.empty()) {
    TRY(history::change_file(store.options().history_file, [&](history::HistoryFile& file) {
      std::erase_if(file, [&](const auto& line) {
        return line.first.configuration == store.workspace().build_type && goes(line.first.kind, line.first.test.name);
      });
    }));
  }
  for (const Role role : kAllRoles) {
    std::vector<history::TestKey> tests;
    for (const auto& [test, samples] : store.history(role).samples()) {
      if (goes(name_of(role), test.name)) tests.push_back(test);
    }
    store.history(role).forget(tests);
  }
  std::vector<FigureKey> baselines;
  for (const auto& [key, figure] : store.history().baselines()) {
    if (goes(name_of(key.kind), key.name)) baselines.push_back(key);
  }
  store.history().change_baselines({}, baselines);
  return forgotten.empty() ? "Nothing to forget.\n"
                           : printable("Forgot " + some_of({forgotten.begin(), forgotten.end()}, 10)) + ".\n";
}

Result<std::string> forget_named(const Operands& words, HistoryStore& store) {
  if (words.empty()) return fail("testberth history forget needs names or patterns; '.' matches all");
  TRY_LET(chosen, choose_known(words, store));
  return forget_if(store, [&](std::string_view /*kind*/, const std::string& name) { return chosen.contains(name); });
}

// Not done by every run: a machine that builds without some option lacks tests that others have.
Result<std::string> forget_departed(HistoryStore& store, sources::TestSource& source) {
  TRY_LET(suite, all_tests_of(source, store.options(), store.history()));
  Names present;
  for (const Test& test : suite.tests) present.insert(test.name);
  const auto unbuilt = std::ranges::find_if(
      present, [](const std::string& name) { return name.find("_NOT_BUILT") != std::string::npos; });
  if (present.empty() || unbuilt != present.end())
    return fail("{} does not list all its tests yet; build it first", store.workspace().directory);
  return forget_if(store, [&](std::string_view kind, const std::string& name) {
    // A case of a split test is named <test>/<case>.
    for (size_t end = 0; (end = name.find('/', end)) != std::string::npos; ++end) {
      if (present.contains(name.substr(0, end))) return false;
    }
    return kind == name_of(Role::kTest) && !present.contains(name);
  });
}

// Returns what to tell the user if all went well.
Result<std::string> act_on_history(const std::string& action, const Operands& words, HistoryStore& store,
                                   sources::TestSource& source) {
  const size_t most_words = action == "prune" ? 0 : action == "export" || action == "resources" ? 1 : words.size();
  if (words.size() > most_words)
    return fail("unexpected word '{}' for testberth history {}", words[most_words], action);
  const suite::Workspace& workspace = store.workspace();
  // Elsewhere it would be filed under a project that no run asks for. Merging files needs no project.
  const bool needs_project =
      action == "import" ? store.options().history_file.empty() : action != "show" && action != "forget";
  if (!workspace.is_project && needs_project)
    return fail("{} is not a build folder; run this in one, or name one with --test-dir", workspace.directory);
  if (action == "export") return export_history(words, store);
  if (action == "import") return import_history(words, store, workspace.is_project);
  if (action == "forget") return forget_named(words, store);
  if (action == "prune") return forget_departed(store, source);
  if (action == "resources") return export_resources(words, store, source);
  return show_history(words, store).map([] { return std::string(); });
}

}  // namespace

Result<> history_command(const Options& options) {
  const std::vector<std::string_view> actions{"show", "export", "import", "forget", "prune", "resources"};
  Operands words = options.operands;
  const std::string action = words.empty() ? "show" : words.front();
  if (!words.empty()) words.erase(words.begin());
  if (std::ranges::find(actions, action) == actions.end())
    return fail("testberth history can {}, but not '{}'{}", join({actions.begin(), actions.end()}, ", "), action,
                suggestion(action, actions));
  TRY_LET(source, open_source(options, false));
  // What costs a run a warning is an error here, where the history is the whole job.
  Result<> sound;
  HistoryStore store(options, source->workspace(), [&](const std::string& message) {
    if (sound) sound = fail("{}", message);
  });
  TRY(Result<>(sound));
  const Result<std::string> done = act_on_history(action, words, store, *source);
  TRY(Result<>(sound));
  return done.map([](const std::string& summary) { print(summary); });
}

}  // namespace testberth::app
