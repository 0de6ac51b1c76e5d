#include "app/inquiries.h"

#include "app/distribution.h"
#include "app/history_store.h"
#include "app/output.h"
#include "app/reports.h"
#include "app/source_choice.h"
#include "app/suite_request.h"
#include "base/paths.h"
#include "base/text.h"
#include "findings/findings.h"
#include "findings/interference.h"
#include "history/file_update.h"
#include "history/tracks.h"
#include "inquiry/detective.h"
#include "journal/codec.h"
#include "journal/journal.h"
#include "platform/files.h"
#include "report/command_console.h"
#include "report/memory_summary.h"
#include "run/run_folder.h"

namespace testberth::app {
namespace {

void add_to_journals(const RunRecord& run, const Inquiry& inquiry, const std::string& copy) {
  for (const std::string& journal : {run.folder + "/" + run::kJournalName, copy}) {
    std::error_code ignored;
    if (!run.ended || !std::filesystem::is_regular_file(journal, ignored)) continue;  // else its last line may be torn
    if (const auto added = platform::append_file(journal, journal::encode(run.seconds, inquiry) + "\n"); !added)
      print_warning(fmt::format("cannot write {}: {}", journal, added.error().message));
  }
}

// A file that was set aside may be one that it needs, and that no test made.
Inquiry inquire_by(TrialRuns& trials, TestId victim, const inquiry::Suspects& suspects) {
  Inquiry found = inquiry::inquire(victim, suspects, trials);
  if (found.answer != Answer::kFailsByItself || !trials.stop_setting_aside()) return found;
  if (const auto with_files = trials.run({victim}); !with_files || with_files->failed) return found;
  Inquiry again = inquiry::inquire(victim, suspects, trials);
  return again.others.empty() ? found : again;
}

Result<std::filesystem::path> last_journal_of(const Options& options) {
  const auto journal = run::RunFolder::last_journal_in(records_folder_of(options));
  if (journal) return *journal;
  return fail("testberth has not run in {}; run the tests first, or name their folder with --test-dir",
              options.test_dir);
}

Result<std::vector<TestId>> chosen_tests(const RunRecord& run, const std::vector<std::string>& names) {
  if (names.empty()) return failed_tests_of(run);
  std::set<TestId> chosen;
  std::vector<std::string_view> known;
  for (const TestRecord& test : run.tests) known.emplace_back(test.listed.name);
  for (const std::string& name : names) {
    bool is_known = false;
    bool has_failed = false;
    bool has_run = false;
    for (TestId id = 0; id < run.tests.size(); ++id) {
      if (run.tests[id].listed.name != name && run.tests[id].listed.ctest_name() != name) continue;
      is_known = true;
      has_run |= !fails_the_run(run.tests[id].verdict().status);
      if (inquiry::failure_of(run.tests[id]) == nullptr) continue;
      has_failed = true;
      chosen.insert(id);
    }
    if (!is_known) return fail("the last run has no test named {}{}", name, suggestion(name, known));
    if (!has_failed)
      print(
          printable(name + (has_run ? " did not fail in the last run." : " was not run to its end in the last run.")) +
          "\n");
  }
  return std::vector(chosen.begin(), chosen.end());
}

// One for each of the run's, which numbers them. Those that are gone since are disabled, and so no suspects.
std::vector<Test> tests_as_in(const RunRecord& run, std::vector<Test> listed) {
  std::map<history::TestKey, TestId> in_run;
  std::vector<Test> tests;
  for (const TestRecord& test : run.tests) {
    in_run.try_emplace({test.listed.name, test.listed.occurrence}, tests.size());
    tests.push_back({.name = test.listed.name, .disabled = true});
  }
  std::map<TestId, TestId> places;
  for (TestId id = 0; id < listed.size(); ++id) {
    if (const auto place = in_run.find({listed[id].name, listed[id].occurrence}); place != in_run.end())
      places[id] = place->second;
  }
  for (const auto& [id, place] : places) inquiry::renumber_dependencies(tests[place] = std::move(listed[id]), places);
  return tests;
}

// The last run's tests, whatever chose them. Its list of commands may have come through a pipe.
Result<Options> options_for_tests_of(const RunRecord& run, Options options) {
  options.ctest.rerun_failed = options.ctest.resume = false;
  options.shard.reset();
  options.slurm.workers = 0;
  options.limits.stop_after.reset();
  options.filters = {.only_names = std::set<std::string>()};
  std::string lines;
  for (const TestRecord& test : run.tests) {
    const std::string& name = test.listed.ctest_name();
    options.filters.only_names->insert(name.substr(0, name.find('\n')));
    if (test.listed.case_number <= 1) lines += name + "\n";
    if (test.listed.case_number > 0 && options.split == Split::kNo && options.settings.tests.empty())
      options.split = Split::kInPlace;  // a variable may have asked for it
  }
  if (!options.given.contains("--parallel") || options.limits.shared_cores > 0) options.limits.jobs = run.began.jobs;
  if (options.suite_kind != SuiteKind::kCommands) return options;
  options.operands = {run.folder + "/commands.txt"};
  TRY(platform::replace_file(options.operands.front(), lines));
  return options;
}

Result<int> inquire_anew(std::vector<TestId>& victims, const Options& given, RunRecord& run) {
  TRY_LET(options, options_for_tests_of(run, given));
  TRY_LET(source, open_source(options, true));
  HistoryStore store(options, source->workspace(), print_warning);
  TRY_LET(share, prepare_share(*source, options, store.history()));
  share.suite.tests = tests_as_in(run, std::move(share.suite.tests));
  std::erase_if(victims, [&](TestId id) {
    if (share.suite.tests[id].disabled) print_warning(run.tests[id].listed.name + " is no longer among the tests");
    return share.suite.tests[id].disabled;
  });
  TRY_LET(request, request_for(options, source->workspace(), share, store.history()));
  report::CommandConsole console({print, print_error}, nullptr);
  const TimeLimit time_limit = keep_to_allocation(request, options, console);
  const int signal = inquire_into(victims, {options, run, share.suite.tests, request, time_limit}, run);
  if (!store.can_update_file()) return signal;
  const auto add = [&](history::HistoryFile& file) { history::add_tracks(file, run); };
  if (const auto updated = history::change_file(options.history_file, add); !updated)
    print_warning(updated.error().message);
  return signal;
}

Result<int> inquire_and_report(const Options& options) {
  TRY(check_reports(options, options.reports));
  TRY_LET(journal, last_journal_of(options));
  TRY_LET(run, journal::read_journal(journal, [](const RunRecord& /*so_far*/, const Event& /*event*/) {}));
  run.folder = path_text(std::filesystem::absolute(journal.parent_path()));
  TRY_LET(victims, chosen_tests(run, options.operands));
  if (victims.empty() && options.operands.empty())
    print(run.failed() ? "No test ran and failed in the last run. `testberth report` says why some were not run.\n"
                       : "No test failed in the last run.\n");
  TRY_LET(signal, victims.empty() ? Result<int>(0) : inquire_anew(victims, options, run));
  const Result<> written = write_reports(options, options.reports, run, findings::findings_of(run));

  std::erase_if(run.inquiries, [&](const auto& entry) { return std::ranges::count(victims, entry.first) == 0; });
  std::vector<Finding> found;
  findings::examine_inquiries(run, found);
  print(report::findings_summary(run, found, {}));
  TRY(Result<>(written));
  return signal;
}

}  // namespace

std::vector<TestId> failed_tests_of(const RunRecord& run) {
  std::vector<TestId> failed;
  for (TestId id = 0; id < run.tests.size(); ++id) {
    const Outcome* failure = inquiry::failure_of(run.tests[id]);
    if (failure != nullptr && run.attempt_of(*failure).launched && run.tests[id].verdict().status == Status::kFailed)
      failed.push_back(id);
  }
  return failed;
}

int inquire_into(const std::vector<TestId>& victims, const Scene& scene, RunRecord& run) {
  const history::Profiles profiles = scene.request.history.all_profiles();
  int signal = 0;
  for (const TestId victim : victims) {
    Inquiry found{.test = victim};
    if (signal == 0) {
      TrialRuns trials(scene, profiles, victim);
      found = inquire_by(trials, victim, inquiry::suspects_for(run, scene.tests, victim));
      found.is_in_one_process = scene.tests[victim].in_worker.has_value();
      signal = trials.signal();
    }
    run.apply(run.seconds, found);
    add_to_journals(run, found, scene.request.journal_copy);
  }
  scene.request.history.set_tracks(history::changed_tracks(run));
  return signal;
}

Result<std::vector<std::string>> last_invocation(const Options& options) {
  TRY_LET(journal, last_journal_of(options));
  std::vector<std::string> words = run::RunFolder::invocation_in(journal.parent_path());
  if (words.empty())
    return fail("the last run in {} has not said how it was started; run the tests again", options.test_dir);
  return words;
}

Ending why_command(const Options& options) {
  const Result<int> signal = inquire_and_report(options);
  return signal ? Ending{kExitSuccess, *signal} : refuse(signal.error(), kExitUsage);
}

}  // namespace testberth::app
