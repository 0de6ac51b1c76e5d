#include "app/trial_runs.h"

#include "app/deadline.h"
#include "app/output.h"
#include "base/path_words.h"
#include "base/paths.h"
#include "base/text.h"
#include "inquiry/suspects.h"
#include "platform/open_resources.h"
#include "run/runner.h"
#include "suite/test_texts.h"

namespace testberth::app {
namespace {

constexpr Seconds kTickOfFileClock = 0.01;

class SilentConsole final : public report::Console {
 public:
  void show(const RunRecord& /*run*/, const Event& /*event*/) override {}
  void show_output(const RunRecord& /*run*/, AttemptId /*attempt*/, std::string_view /*output*/) override {}
  void warn(const std::string& /*message*/) override {}
  void summarize(const RunRecord& /*run*/, const std::vector<Finding>& /*findings*/) override {}
};

// Their sizes, and nothing that would keep them from meeting.
history::Profiles profiles_for(const std::vector<Test>& tests, const history::Profiles& all) {
  history::Profiles profiles;
  for (const Test& test : tests) {
    const auto known = all.find({test.name, test.occurrence});
    if (known == all.end()) continue;
    for (Profile& profile : profiles[known->first] = known->second)
      profile.traits.needs_quiet = profile.traits.needs_whole = profile.traits.needs_solo_measurement = false;
  }
  return profiles;
}

Paths paths_in(std::string_view text, const Test& test) {
  constexpr size_t kMostNamed = 2000;
  Paths paths;
  for (const std::string_view word : path_words(text)) {
    const std::filesystem::path path = (std::filesystem::path(test.directory) / word).lexically_normal();
    if (paths.size() < kMostNamed && path.has_filename() && word.find('\0') == std::string_view::npos)
      paths.insert(path);
  }
  return paths;
}

Paths paths_named_by(const Test& test) {
  Paths paths;
  for (const std::string& text : suite::texts_of(test)) paths.merge(paths_in(text, test));
  return paths;
}

Seconds last_end_in(const RunRecord& run) {
  Seconds last = 0;
  for (const AttemptRecord& attempt : run.attempts)
    last = std::max(last, attempt.end ? attempt.start + attempt.end->measurement.seconds : run.seconds);
  return last;
}

// A test that is taken out of its run may wait for ever for one that is not there.
Seconds patience_with(const RunRecord& run) {
  return 60 + 10 * std::ranges::max_element(run.tests, {}, &TestRecord::seconds)->seconds();
}

std::set<std::string> opened_by(const RunRecord& done, TestId test) {
  std::set<std::string> opened;
  for (const Outcome& outcome : done.tests[test].outcomes) {
    if (const std::optional<Ended>& end = done.attempt_of(outcome).end)
      opened.insert(end->opened.begin(), end->opened.end());
  }
  return opened;
}

}  // namespace

TrialRuns::TrialRuns(const Scene& scene, const history::Profiles& profiles, TestId victim)
    : scene_(scene),
      profiles_(profiles),
      victim_(scene.tests[victim]),
      folder_(std::filesystem::path(scene.run.folder) / "why" / scene.run.tests[victim].listed.id()),
      named_(paths_named_by(victim_)),
      complained_of_(paths_in(inquiry::failure_of(scene.run.tests[victim])->result->output_end, victim_)) {
  const Seconds begin = platform::birth_of(scene.run.folder).value_or(kNever);
  times_ = {begin, begin + last_end_in(scene.run) + kTickOfFileClock, scene.trials_began};
  std::error_code ignored;
  while (std::filesystem::exists(folder_ / std::to_string(count_ + 1), ignored)) ++count_;  // of an earlier inquiry
  print(fmt::format("\nTrying {}\n", printable(victim_.name)));
}

TrialRuns::~TrialRuns() {
  if (!last_announced_.empty()) print("\n");
}

std::optional<inquiry::TrialResult> TrialRuns::run(const inquiry::Trial& trial) {
  if (time_before_tests(scene_.options, scene_.time_limit).has_run_out()) return std::nullopt;
  const inquiry::TrialSuite suite = inquiry::suite_for(scene_.tests, trial, scene_.request.limits.jobs);
  const std::filesystem::path folder = folder_ / std::to_string(++count_);
  named_.insert(complained_of_.begin(), complained_of_.end());
  const CleanSlate slate(named_, times_, scene_.request.workspace.records_folder, folder / "made");
  announce(slate);
  announce(trial);

  // The files that both name, or that it complains of, and that are not there yet.
  Paths awaited = trial.others.size() == 1 ? complained_of_ : Paths();
  for (const std::filesystem::path& path :
       trial.others.size() == 1 ? paths_named_by(scene_.tests[trial.others.front()]) : Paths()) {
    if (named_.contains(path)) awaited.insert(path);
  }
  std::erase_if(awaited, is_there);
  Paths appeared;
  const auto look = [&] { std::ranges::copy_if(awaited, std::inserter(appeared, appeared.end()), is_there); };
  const Result<RunRecord> done = run_suite(suite, folder, look);
  look();
  signal_ = done ? done->interrupt_signal : 0;
  const Status status = done ? done->tests[suite.victim].verdict().status : Status::kNotRun;
  if (!done || done->interrupted || status == Status::kNotRun) {
    print(" " + printable(!done               ? done.error().message
                          : done->interrupted ? "stopped"
                                              : done->tests[suite.victim].verdict().reason));
    return std::nullopt;
  }

  const Outcome* failure = inquiry::failure_of(done->tests[suite.victim]);
  print(failure != nullptr ? " failed" : fmt::format(" {}", name_of(status)));
  opened_.merge(opened_by(*done, suite.victim));
  if (failure != nullptr) complained_of_ = paths_in(failure->result->output_end, victim_);
  const std::string resource = suite.others.size() == 1 ? shared_resource(*done, suite, appeared) : "";
  return inquiry::TrialResult{failure != nullptr, failure == nullptr ? "" : done->attempt_of(*failure).log,
                              short_name(resource), !slate.set_aside().empty()};
}

Result<RunRecord> TrialRuns::run_suite(const inquiry::TrialSuite& suite, const std::filesystem::path& folder,
                                       const std::function<void()>& look) const {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) return fail("cannot create {}: {}", path_text(folder), error.message());
  const run::Request& usual = scene_.request;
  history::History history("", "", "", nullptr);
  history.assume(profiles_for(suite.tests, profiles_));
  run::Request request{.workspace = usual.workspace,
                       .tests = suite.tests,
                       .limits = usual.limits,
                       .environment = usual.environment,
                       .history = history,
                       .resources = usual.resources,
                       .orders_by_cost_only = true,
                       .state_folder = usual.state_folder,
                       .membership = usual.membership,
                       .rules = usual.rules,
                       .timeline = timeline_of(scene_.options, scene_.time_limit),
                       .folder = folder,
                       .trial = run::Trial{suite.start_delays, look},
                       .has_lost_its_reader = has_lost_reader};
  run::Limits& limits = request.limits;
  limits.jobs = suite.jobs;
  limits.shared_cores = limits.load = 0;
  limits.stop_on_failure = limits.on_each_gpu = limits.tries_barriers = false;
  if (!request.default_timeout()) limits.timeout = patience_with(scene_.run);
  if (limits.stop_after) *limits.stop_after -= unix_now() - scene_.options.began;
  SilentConsole console;
  return run::run_tests(request, console);
}

// From the surest sign to the weakest.
std::string TrialRuns::shared_resource(const RunRecord& done, const inquiry::TrialSuite& suite,
                                       const Paths& appeared) const {
  const Outcome* failure = inquiry::failure_of(done.tests[suite.victim]);
  const Rival rival = failure == nullptr ? Rival() : failure->result->evidence.rival.value_or(Rival());
  if (!rival.resource.empty() && !rival.resource.starts_with("ports ")) return rival.resource;
  const std::set<std::string> theirs = opened_by(done, suite.others.front());
  for (const std::filesystem::path path : theirs) {
    if (complained_of_.contains(path)) return path_text(path);
  }
  for (const std::filesystem::path path : theirs) {
    if (opened_.contains(path_text(path)) || named_.contains(path)) return path_text(path);
    if (complained_of_.contains(path.parent_path())) return path_text(path.parent_path());
  }
  const auto complaint =
      std::ranges::find_if(appeared, [this](const auto& path) { return complained_of_.contains(path); });
  return appeared.empty() ? "" : path_text(complaint != appeared.end() ? *complaint : *appeared.begin());
}

bool TrialRuns::stop_setting_aside() {
  times_ = {};
  if (std::exchange(ever_set_aside_, {}).empty()) return false;
  print("\n  (now with nothing set aside, in case it needs that)\n");
  last_announced_.clear();
  return true;
}

std::string TrialRuns::short_name(const std::string& path) const {
  const std::string here = scene_.run.began.directory + "/";
  return path.starts_with(here) ? path.substr(here.size()) : path;
}

void TrialRuns::announce(const CleanSlate& slate) {
  for (const std::filesystem::path& path : slate.set_aside()) {
    if (!ever_set_aside_.insert(path).second) continue;
    print(fmt::format("{}  ({} is set aside during each trial)\n", last_announced_.empty() ? "" : "\n",
                      printable(short_name(path_text(path)))));
    last_announced_.clear();
  }
}

// Trials that are alike share a line.
void TrialRuns::announce(const inquiry::Trial& trial) {
  std::vector<std::string> names;
  names.reserve(trial.others.size());
  for (const TestId other : trial.others) names.push_back(scene_.tests[other].name);
  const char* where = trial.kind == inquiry::Trial::Kind::kBeside ? "beside " : "after ";
  const std::string line = names.empty() ? "alone" : where + printable(some_of(names, 2));
  if (line != last_announced_) print(fmt::format("{}  {}:", last_announced_.empty() ? "" : "\n", line));
  last_announced_ = line;
}

}  // namespace testberth::app
