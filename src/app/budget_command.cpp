#include "app/budget_command.h"

#include <algorithm>
#include <span>

#include "app/budget_check.h"
#include "app/build_record.h"
#include "app/github_actions.h"
#include "app/job.h"
#include "app/name_choice.h"
#include "app/output.h"
#include "app/preparation.h"
#include "app/reports.h"
#include "app/source_choice.h"
#include "base/paths.h"
#include "base/text.h"
#include "journal/journal.h"
#include "platform/files.h"
#include "report/budget_proposal.h"
#include "report/json_report.h"
#include "report/memory_summary.h"
#include "run/run_folder.h"

namespace testberth::app {
namespace {

// A run of no tests, which has the job's steps so far.
RunRecord job_so_far(const HistoryStore& store) {
  return {.began = {.steps = store.with_usual_figures(job_log(store.options().environment).read()),
                    .configuration = store.workspace().build_type},
          .ended = true};
}

Result<Ending> check_budgets(std::vector<Budget> budgets, HistoryStore& store) {
  const Options& options = store.options();
  TRY(check_reports(options, options.reports));
  const size_t on_tests = std::erase_if(budgets, [](const Budget& budget) { return budget.kind == Budgeted::kTest; });
  RunRecord run = job_so_far(store);
  budgets::BudgetVerdict verdict = try_budgets(budgets, run, compiles_in(store.workspace()), store);
  const size_t checked = verdict.checked;
  run.budgets = record_verdict(std::move(verdict), store);
  const std::vector<Finding>& findings = run.budgets.findings;
  if (store.can_update_file()) {
    if (const auto updated = update_history_file(options, run); !updated) store.warn(updated.error().message);
  }
  const auto failures = static_cast<size_t>(std::ranges::count_if(findings, &Finding::fails_the_run));
  print(fmt::format("{} checked: {}, {}.\n", count_of(checked, "figure"), count_of(failures, "failure"),
                    count_of(findings.size() - failures, "warning")));
  if (on_tests > 0) print(fmt::format("Left for a run of the tests: {}.\n", count_of(on_tests, "budget")));
  print(report::memory_summary(run, findings, report::Style()));
  if (!findings.empty()) tell_github_actions(options.environment, run, findings);
  if (!options.reports.json.empty())
    TRY(platform::replace_file(options.reports.json, report::json_report(run, findings)));
  return Ending{failures > 0 ? kExitFailure : kExitSuccess};
}

// The journals that are named, or else the last run here and this job's steps.
Result<std::vector<RunRecord>> runs_to_accept(std::vector<std::string> journals, const HistoryStore& store) {
  const bool are_named = !journals.empty();
  const auto last = run::RunFolder::last_journal_in(store.workspace().records_folder);
  if (!are_named && last) journals.push_back(path_text(*last));
  std::vector<RunRecord> runs;
  for (const std::string& path : journals) {
    TRY_LET(run, journal::read_journal(path, [](const RunRecord& /*so_far*/, const Event& /*event*/) {}));
    if (run.began.configuration == store.workspace().build_type) {
      runs.push_back(std::move(run));
    } else if (are_named) {
      return fail("{} is of the configuration '{}'; give that with -C", path, run.began.configuration);
    }
  }
  if (!are_named) runs.push_back(job_so_far(store));
  return runs;
}

Result<Ending> accept_figures(const std::vector<Budget>& budgets, HistoryStore& store, const Result<>& trouble) {
  std::vector<std::string> journals;
  std::vector<std::string> names;
  for (const std::string& word : std::span(store.options().operands).subspan(1))
    (word.ends_with(".jsonl") ? journals : names).push_back(word);
  TRY_LET(runs, runs_to_accept(journals, store));
  const std::vector<Compile> compiles = compiles_in(store.workspace());
  Baselines accepted;
  for (const RunRecord& run : runs) {
    for (const auto& [key, figure] : try_budgets(budgets, run, compiles, store).acceptable) accepted[key] = figure;
  }
  if (!names.empty()) {
    std::set<std::string> candidates;
    for (const auto& [key, figure] : accepted) candidates.insert(key.name);
    TRY_LET(chosen, choose_names(names, candidates, "that has a new figure to accept"));
    std::erase_if(accepted, [&](const auto& entry) { return !chosen.contains(entry.first.name); });
  }
  const Baselines before = store.baselines();
  TRY(store.change_baselines(accepted));
  if (!trouble) return fail("{}", trouble.error().message);
  for (const auto& [key, figure] : accepted) {
    print(fmt::format("Accepted {} {}: {} {}{}\n", name_of(key.kind), printable(key.name), name_of(key.measure),
                      budgets::format_figure(key.measure, figure),
                      before.contains(key) ? ", was " + budgets::format_figure(key.measure, before.at(key)) : ""));
  }
  if (accepted.empty())
    print("Nothing to accept. What is over a fixed limit needs that limit raised, and what failed needs a pass.\n");
  return Ending();
}

Result<Ending> propose_budgets(HistoryStore& store, sources::TestSource& source) {
  report::KnownFigures known{.compiles = compiles_in(store.workspace())};
  // A folder may have compiles and no tests.
  const auto suite = all_tests_of(source, store.options(), store.history());
  const history::Profiles profiles = store.history().all_profiles();
  for (const Test& test : suite ? suite->tests : std::vector<Test>()) {
    const auto found = profiles.find({test.name, test.occurrence});
    if (found != profiles.end()) known.tests.push_back({test.labels, found->second});
  }
  for (const auto& [step, usual] : store.history(Role::kStep).all_profiles()) known.steps[step.name] = usual;
  const std::string proposal = report::budget_proposal(known);
  if (proposal.empty())
    return fail("nothing has passed in {} yet, so there is nothing to propose", store.workspace().directory);
  print(proposal);
  return Ending();
}

Result<Ending> try_budget_command(const Options& options) {
  const std::string action = options.operands.empty() ? "" : options.operands.front();
  if (!action.empty() && action != "accept" && action != "propose")
    return fail("testberth budget can accept or propose, but not '{}'{}", action,
                suggestion(action, {"accept", "propose"}));
  if (action == "propose" && options.operands.size() > 1)
    return fail("unexpected word '{}' for testberth budget propose", options.operands[1]);
  TRY_LET(source, open_source(options, false));
  const suite::Workspace& workspace = source->workspace();
  const suite::Settings& settings = options.settings;
  if (action != "propose" && settings.budgets.empty())
    return fail("there are no [[budgets]] in the settings of {}; `testberth budget propose` suggests some",
                workspace.directory);
  const auto has_configuration = [](const Budget& budget) { return !budget.configuration.empty(); };
  std::error_code ignored;
  if (workspace.build_type.empty() && std::ranges::any_of(settings.budgets, has_configuration) &&
      !std::filesystem::exists(workspace.directory + "/CMakeCache.txt", ignored))
    return fail("some budgets are for one configuration, and {} is no build folder; give --test-dir or -C",
                workspace.directory);
  Result<> trouble;
  HistoryStore store(options, workspace, [&](const std::string& message) {
    if (action != "accept") print_warning(message);
    trouble = fail("{}", message);
  });
  if (action == "propose") return propose_budgets(store, *source);
  return action.empty() ? check_budgets(settings.budgets, store) : accept_figures(settings.budgets, store, trouble);
}

}  // namespace

Ending budget_command(const Options& options) {
  const Result<Ending> ending = try_budget_command(options);
  return ending ? *ending : refuse(ending.error(), kExitUsage);
}

}  // namespace testberth::app
