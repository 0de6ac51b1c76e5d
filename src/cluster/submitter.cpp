// Hands batches to the workers, and joins their journals into the run's. Slurm is asked only why a worker is late or
// silent: its exit codes say nothing of any test.
#include "cluster/submitter.h"

#include <ctime>
#include <list>

#include "cluster/dispatcher.h"
#include "cluster/remote.h"
#include "cluster/weights.h"
#include "core/text.h"
#include "os/files.h"
#include "run/archive.h"

namespace testberth::cluster {
namespace {

namespace fs = std::filesystem;

constexpr Seconds kPulsePeriod = 0.5;
constexpr Seconds kSuspectAfter = 1;  // of silence
constexpr Seconds kLongWait = 5;
constexpr Seconds kLingering = 10;  // of an idle worker, in case another is lost
constexpr Seconds kStoppingTime = 30;
constexpr Seconds kPartingTime = 1;

// Everything comes as an argument, so nothing of the user's is ever read as shell code.
constexpr int kFolderUnseen = 97;
constexpr std::string_view kBatchScript = R"(#!/bin/sh
[ -d "$1" ] || exit 97
exec >>"$1/log" 2>&1
cd "$2" || exit
shift 2
exec "$@"
)";

struct Hand {
  Remote remote;
  Seconds submitted_at = 0;
  Seconds busy_at = kNever;
  JobState job{"PENDING"};
};

std::vector<Seconds> times_of(const std::vector<Test>& tests, const std::vector<ListedTest>& listed) {
  Profiles profiles;
  for (const ListedTest& test : listed) profiles.push_back(test.profiles);
  return expected_seconds(tests, profiles);
}

class Submitter {
 public:
  Submitter(const run::Request& request, const Submission& submission, const Audience& audience)
      : request_(request),
        submission_(submission),
        audience_(audience),
        archive_(request, [this](std::string_view topic, const std::string& message) { warn_once(topic, message); }),
        listed_(archive_.list(request.tests)),
        dispatcher_(request.tests, times_of(request.tests, listed_)),
        merger_([this](const RunRecord& run, const Event& event) { show(run, event); }),
        jobs_(submission.environment, submission.options) {}

  Result<RunRecord> run() && {
    Signals::catch_them();
    const Result<> started = start();
    while (started && !is_finished()) turn();
    finish();
    TRY(started);
    if (!has_begun() && !is_halted_) return fail("no worker ran a test: {}", last_loss_);
    if (!dispatcher_.empty() && !is_halted_) audience_.console.warn("no worker is left for the rest of the tests");
    merger_.note(now(), RunEnded{});
    archive_.flush_journal();
    return std::move(merger_).finish();
  }

 private:
  [[nodiscard]] Seconds now() const { return clock_.seconds(); }
  [[nodiscard]] bool has_begun() const { return !merger_.run().devices.empty(); }

  void warn_once(std::string_view topic, const std::string& message) {
    if (warned_.emplace(topic).second) audience_.console.warn(message);
  }

  void show(const RunRecord& run, const Event& event) {
    archive_.store(run, event);
    const auto* ended = std::get_if<Ended>(&event);
    if (ended != nullptr && audience_.wants_output) {
      static_cast<void>(report::read_log(run.attempts[ended->attempt], [&](std::string_view piece) {
        audience_.console.show_output(run, ended->attempt, piece);
      }));
    }
    audience_.console.show(run, event);
    const auto* settle = std::get_if<Settle>(&event);
    if (settle == nullptr || settle->fate != Fate::kStands || !request_.limits.stop_on_failure) return;
    for (const TestId id : run.tests_of(settle->attempt))
      is_halted_ |= fails_the_run(run.verdict_of(run.tests[id]).status);
  }

  // The run begins with the first worker's news, which tells what a node is like.
  void begin(int jobs, const DeviceFound& host) {
    if (has_begun()) return;
    const suite::BuildTree& tree = request_.tree;
    const int machines = static_cast<int>(std::max<size_t>(wanted_, 1));
    merger_.note(0, RunBegan{.directory = tree.directory,
                             .cmake_version = tree.cmake_version,
                             .jobs = static_cast<int>(std::min(std::int64_t{jobs} * machines, std::int64_t{1'000'000})),
                             .tests = listed_,
                             .unix_time = unix_time_,
                             .site = tree.site,
                             .build_name = tree.build_name,
                             .subprojects = tree.subprojects,
                             .shard = request_.shard,
                             .machines = machines});
    merger_.note(0, host);
  }

  Result<> start() {
    const fs::path folder = archive_.folder();
    if (folder.empty()) return fail("--slurm needs a build folder that can be written to");
    TRY(write_tests(orders_in(folder), listed_));
    TRY(os::replace_file(folder / "worker.sh", kBatchScript));
    wanted_ = std::min(static_cast<size_t>(submission_.workers), dispatcher_.units());
    while (hands_.size() < wanted_ && Signals::count() == 0) TRY(submit());
    audience_.print(fmt::format("Submitted {} to Slurm: {}\n", count_of(hands_.size(), "job"), some_of(jobs_of(), 8)));
    const auto [tied, part] = dispatcher_.largest_unit();
    if (tied.size() > 1 && part * submission_.workers > 1.5) {
      audience_.console.warn(fmt::format(
          "{} and {} are tied by fixtures, DEPENDS or locks, so one worker runs them all, which is {:.0f}% of the work",
          listed_[tied.front()].name, count_of(tied.size() - 1, "other test"), 100 * part));
    }
    return {};
  }

  Result<> submit() {
    std::error_code error;
    const Mailbox mailbox{archive_.folder() / fmt::format("worker-{}", ++submitted_)};
    const fs::path program = fs::read_symlink("/proc/self/exe", error);
    const fs::path directory = error ? "" : fs::current_path(error);
    if (!error) fs::create_directory(mailbox.folder, error);
    if (error) return fail("cannot prepare {}: {}", mailbox.folder.string(), error.message());
    beat();
    std::vector<std::string> command{mailbox.run() / "worker.sh", mailbox.folder, directory, program,
                                     "--slurm-worker=" + mailbox.folder.string()};
    command.insert(command.end(), submission_.arguments.begin(), submission_.arguments.end());
    TRY_LET(job, jobs_.submit(command));
    hands_.push_back({Remote(submitted_, mailbox, job), now()});
    return {};
  }

  [[nodiscard]] std::vector<JobId> jobs_of(bool (*is_meant)(const Hand&) = nullptr) const {
    std::vector<JobId> jobs;
    for (const Hand& hand : hands_) {
      if (is_meant == nullptr || is_meant(hand)) jobs.push_back(hand.remote.job());
    }
    return jobs;
  }

  void beat() {
    next_beat_ = now() + kPulsePeriod;
    const auto written = os::replace_file(submitters_pulse_in(archive_.folder()),
                                          stopped_at_ ? std::string(kStopWord) : std::to_string(++beats_));
    if (!written) warn_once("pulse", written.error().message + "; the workers will leave if that lasts");
  }

  [[nodiscard]] bool is_finished() const {
    if (Signals::count() > 1 || (stopped_at_ && now() > *stopped_at_ + kStoppingTime)) return true;
    if (std::ranges::any_of(hands_, [](const Hand& hand) { return hand.remote.is_busy(); })) return false;
    return is_halted_ || dispatcher_.empty() || (hands_.empty() && replacements_ == 0);
  }

  void turn() {
    if (!stopped_at_ && (Signals::count() > 0 || now() >= request_.limits.stop_after.value_or(kNever))) interrupt();
    if (now() >= next_beat_) beat();
    ask_slurm_if_due();
    for (auto hand = hands_.begin(); hand != hands_.end();) hand = attend(*hand) ? std::next(hand) : hands_.erase(hand);
    if (replacements_ > 0 && !dispatcher_.empty() && !is_halted_) {
      --replacements_;
      if (const auto submitted = submit(); !submitted) audience_.console.warn(submitted.error().message);
    }
    if (has_begun()) merger_.note(now(), Tick{});
    archive_.flush_journal();
    nap(0.03 + 0.002 * static_cast<double>(hands_.size()));
  }

  // The workers are asked to stop before their jobs are cancelled, so that they clean up their fixtures.
  void interrupt() {
    if (Signals::count() == 0) audience_.console.warn("The stop time has been passed. Stopping all tests.");
    is_halted_ = true;
    stopped_at_ = now();
    beat();
    begin(request_.limits.jobs, {{.id = "host", .name = "host", .bytes = 1}, 1});
    merger_.note(now(), Interrupted{Signals::last()});
    static_cast<void>(jobs_.cancel(jobs_of([](const Hand& hand) { return !hand.remote.pulse(); })));
  }

  void finish() {
    stopped_at_ = now();
    if (!hands_.empty()) beat();
    // A job that ends by itself is not on record as cancelled.
    const auto is_leaving = [this](Hand& hand) {
      read_news(hand);
      return hand.remote.pulse() && !hand.remote.has_left();
    };
    while (Signals::count() < 2 && now() < *stopped_at_ + kPartingTime && std::ranges::count_if(hands_, is_leaving) > 0)
      nap(0.05);
    if (const auto closed = jobs_.close(); !closed) audience_.console.warn(closed.error().message);
    for (Hand& hand : hands_) recover(hand);
  }

  // Less often the longer it takes, to spare the controller.
  void ask_slurm_if_due() {
    Seconds waited = kNever;
    for (const Hand& hand : hands_) {
      if (!hand.remote.pulse()) waited = std::min(waited, now() - hand.submitted_at);
      if (hand.remote.silence() > kSuspectAfter) waited = std::min(waited, hand.remote.silence());
    }
    if (waited == kNever || now() < asked_at_ + std::clamp(waited / 5, 1.0, 30.0)) return;
    const auto states = jobs_.states(jobs_of());
    asked_at_ = now();
    if (!states) return warn_once("squeue", "cannot ask Slurm about the jobs: " + states.error().message);
    for (Hand& hand : hands_) hand.job = states->at(hand.remote.job());
    tell_of_long_waits();
  }

  void tell_of_long_waits() {
    std::map<std::string, std::vector<JobId>> by_reason;
    for (const Hand& hand : hands_) {
      if (hand.job.is_pending() && now() > hand.submitted_at + kLongWait && !dispatcher_.empty())
        by_reason[hand.job.reason].push_back(hand.remote.job());
    }
    for (const auto& [reason, jobs] : by_reason) {
      // Again each time that the run has lasted four times as long.
      warn_once(fmt::format("{} {}", reason, std::floor(std::log2(std::max(now() / 30, 1.0)) / 2)),
                fmt::format("after {}, {} {} still in Slurm's queue, for the reason: {}", format_duration(now()),
                            jobs.size() == 1 ? "job " + jobs.front() : "jobs " + some_of(jobs),
                            jobs.size() == 1 ? "is" : "are", reason));
    }
  }

  Remote::OnEntry merging(const Hand& hand) {
    return [this, &hand](Batch& batch, journal::Entry entry) {
      const auto* found = std::get_if<DeviceFound>(&entry.event);
      if (found != nullptr) begin(hand.remote.pulse().value_or(Pulse()).jobs, *found);
      if (has_begun()) merger_.add(batch.part, std::min(batch.handed_at + entry.time, now()), std::move(entry.event));
    };
  }

  size_t take_back(const Batch& batch) {
    return dispatcher_.take_back(batch.part.tests,
                                 [this](TestId id) { return has_begun() && merger_.run().tests[id].decided; });
  }

  void read_news(Hand& hand) {
    const std::vector<Batch> finished = hand.remote.look(now(), merging(hand));
    for (const Batch& batch : finished) {
      // It had no time for them, and would have none if it got them again.
      if (take_back(batch) > 0) hand.busy_at = -kNever;
    }
    if (!finished.empty()) pass_on_warnings(hand);
  }

  void pass_on_warnings(Hand& hand) {
    for (const std::string& line : hand.remote.read_log())
      warn_once(line, fmt::format("job {}: {}", hand.remote.job(), line));
  }

  // False once the worker is gone.
  bool attend(Hand& hand) {
    read_news(hand);
    const std::string cause = why_gone(hand);
    if (!cause.empty()) {
      lose(hand, cause);
      return false;
    }
    if (hand.remote.is_asking()) feed(hand);
    return true;
  }

  void feed(Hand& hand) {
    const int jobs = hand.remote.pulse().value_or(Pulse()).jobs;
    const bool is_spent = is_halted_ || hand.busy_at == -kNever;
    Group tests = is_spent ? Group() : dispatcher_.take({hand.remote.number(), jobs, hands_.size()}, now());
    if (!is_spent && (!tests.empty() || hand.remote.is_busy() || hand.busy_at == kNever)) hand.busy_at = now();
    if (tests.empty() && !is_spent && now() < hand.busy_at + kLingering) return;
    std::vector<ListedTest> listed;
    for (const TestId id : tests)
      listed.push_back(
          {.number = listed_[id].number, .name = listed_[id].name, .case_number = listed_[id].case_number});
    const auto handed = hand.remote.hand(std::move(tests), std::move(listed), now());
    if (handed || stopped_at_) return;
    audience_.console.warn(handed.error().message);
    interrupt();
  }

  [[nodiscard]] std::string why_gone(const Hand& hand) const {
    const Remote& remote = hand.remote;
    if (remote.has_left()) return remote.pulse().value_or(Pulse()).farewell;
    if (remote.has_broken_journal()) return "its journal cannot be read to the end";
    if (remote.silence() > submission_.silence) return "it was silent for " + format_duration(submission_.silence);
    if (!hand.job.is_over()) return "";
    if (hand.job.exit_code == kFolderUnseen) {
      return fmt::format("its node cannot see {}; the build folder must be on a file system that the nodes share",
                         archive_.folder().string());
    }
    return hand.job.state.empty() ? "Slurm no longer knows it" : "Slurm has it as " + hand.job.state;
  }

  // Returns how many tests it leaves without a result.
  size_t recover(Hand& hand) {
    std::deque<Batch> batches = hand.remote.give_up(merging(hand));
    std::set<TestId> suspects;  // of the last batch that it began
    for (Batch& batch : batches) {
      merger_.abandon(batch.part, now());
      if (!batch.part.attempts.empty()) suspects.clear();
      for (const AttemptId id : batch.part.attempts) {
        if (merger_.run().attempts[id].fate == Fate::kLost) suspects.insert(merger_.run().attempts[id].test);
      }
    }
    for (const TestId id : is_halted_ ? std::set<TestId>() : suspects) {
      if (!dispatcher_.blame(id)) continue;
      const std::string reason = fmt::format("{} jobs were lost while it ran", Dispatcher::kMostLosses);
      audience_.console.warn(
          fmt::format("{} fails, since {}; it may outlast their time limit or end them", listed_[id].name, reason));
      merger_.give_up(id, now(), reason);
    }
    size_t unfinished = 0;
    for (const Batch& batch : batches) unfinished += take_back(batch);
    return unfinished;
  }

  void lose(Hand& hand, const std::string& cause) {
    const Remote& remote = hand.remote;
    if (!remote.has_left() && !hand.job.is_over()) static_cast<void>(jobs_.cancel({remote.job()}));
    pass_on_warnings(hand);
    const bool is_loss = remote.is_busy() || !remote.has_left() || cause != kDoneWord;
    const size_t unfinished = recover(hand);
    dispatcher_.forget(remote.number());
    // One that never got as far as a test shows that the next would not either.
    if (remote.has_run_tests() && (is_loss || !dispatcher_.empty())) ++replacements_;
    if (!is_loss || is_halted_) return;
    const std::string node = remote.pulse().value_or(Pulse{.node = hand.job.node}).node;
    last_loss_ = fmt::format("job {}{} is lost: {}", remote.job(), node.empty() ? "" : " on " + node, cause);
    if (has_begun() || hands_.size() > 1)
      audience_.console.warn(
          last_loss_ +
          (unfinished > 0 ? fmt::format("; another gets its {}", count_of(unfinished, "unfinished test")) : ""));
  }

  const run::Request& request_;
  const Submission& submission_;
  const Audience& audience_;
  Stopwatch clock_;
  std::int64_t unix_time_ = std::time(nullptr);
  std::set<std::string, std::less<>> warned_;
  run::Archive archive_;
  std::vector<ListedTest> listed_;
  Dispatcher dispatcher_;
  Merger merger_;
  Jobs jobs_;
  std::list<Hand> hands_;
  size_t wanted_ = 0;
  size_t submitted_ = 0;
  size_t replacements_ = 0;  // that are due as soon as there is work for them
  std::int64_t beats_ = 0;
  Seconds next_beat_ = 0;
  Seconds asked_at_ = 0;
  bool is_halted_ = false;  // no more tests are handed out
  std::optional<Seconds> stopped_at_;
  std::string last_loss_;
};

}  // namespace

Result<RunRecord> run_on_slurm(const run::Request& request, const Submission& submission, const Audience& audience) {
  return Submitter(request, submission, audience).run();
}

}  // namespace testberth::cluster
