// A worker is two processes. A child runs each batch as any run would, and the parent keeps the pulse and vouches for
// what the child has written.
#include "slurm/worker.h"

#include <sys/prctl.h>

#include <deque>

#include "platform/files.h"
#include "platform/linux/error_text.h"
#include "platform/linux/spawn.h"
#include "platform/scratch_folder.h"
#include "platform/terminal.h"
#include "platform/this_process.h"
#include "run/runner.h"
#include "shards/dependency_groups.h"
#include "slurm/mailbox.h"
#include "slurm/waiting.h"

namespace testberth::slurm {
namespace {

constexpr Seconds kBeatPeriod = 0.25;
constexpr Seconds kAskPeriod = 0.02;

// Slurm ends a job by signalling all its processes, in any order, and a test may answer that by failing or even by
// passing. So a verdict counts only if the worker is still untouched this much later.
constexpr Seconds kQuarantine = 0.5;

// Warnings go to the worker's log, from which the submitter passes them on.
class BatchConsole final : public report::Console {
 public:
  BatchConsole(const platform::Descriptor& to_parent, Seconds time_left)
      : to_parent_(to_parent), time_left_(time_left) {}

  void show(const RunRecord& /*run*/, const Event& event) override {
    if (std::holds_alternative<Interrupted>(event)) static_cast<void>(platform::write_all(to_parent_, "!"));
  }
  void show_output(const RunRecord& /*run*/, AttemptId /*attempt*/, std::string_view /*output*/) override {}
  void warn(const std::string& message) override {
    // That time is up would read as if it were for the whole run.
    if (clock_.seconds() < time_left_) platform::write_to(platform::Stream::kErrors, report::warning_line(message));
  }
  void summarize(const RunRecord& /*run*/, const std::vector<Finding>& /*findings*/) override {}

 private:
  const platform::Descriptor& to_parent_;
  Seconds time_left_;
  platform::Stopwatch clock_;
};

// As a journal has it, where bytes that are not UTF-8 are replaced.
bool is_same_name(const std::string& own, const std::string& listed) {
  return own == listed || listed.find("\xEF\xBF\xBD") != std::string::npos;
}

class Worker {
 public:
  Worker(const std::filesystem::path& folder, const run::Request& request, std::vector<Test>& tests, Seconds silence)
      : mailbox_{folder},
        request_(request),
        tests_(tests),
        most_silence_(silence),
        pulse_{.jobs = request.limits.jobs, .node = value_of(request.environment, "SLURMD_NODENAME")} {
    for (TestId id = 0; id < tests.size(); ++id) ids_[{tests[id].number, tests[id].split_case.number}] = id;
  }

  Result<> run() {
    Signals::catch_them();
    Result<> worked = beat();
    for (std::int64_t number = 1; worked && !is_leaving(); ++number) worked = take_batch(number);
    while (worked && !unvouched_.empty() && trouble_.empty()) wait(kAskPeriod);
    pulse_.wants = 0;
    pulse_.farewell = !worked ? "it failed" : trouble_.empty() ? std::string(kDoneWord) : trouble_;
    static_cast<void>(beat());
    return worked;
  }

 private:
  [[nodiscard]] bool is_leaving() const { return is_dismissed_ || !trouble_.empty(); }
  [[nodiscard]] Seconds time_left() const { return request_.limits.stop_after.value_or(kNever) - clock_.seconds(); }

  void note_trouble(std::string_view what) {
    if (trouble_.empty()) trouble_ = what;
  }

  Result<> beat() {
    next_beat_ = clock_.seconds() + kBeatPeriod;
    ++pulse_.beat;
    return mailbox_.write_pulse(pulse_);
  }

  // All that goes on meanwhile. True if `fd` is readable.
  bool wait(Seconds seconds, int fd = -1) {
    const Seconds before = clock_.seconds();
    const bool is_readable = nap(seconds, fd);
    if (Signals::count() > 0) note_trouble("its job was told to end");
    if (is_readable) return true;
    const Position sound = pulse_.sound;
    for (; trouble_.empty() && !unvouched_.empty() && unvouched_.front().first + kQuarantine <= before;
         unvouched_.pop_front()) {
      pulse_.sound = unvouched_.front().second;
    }
    if (clock_.seconds() < next_beat_ && pulse_.sound.batch == sound.batch) return false;
    listen();
    if (running_ > 0) mark({running_, push_to_server(mailbox_.journal(running_))});
    static_cast<void>(beat());  // if the folder stays out of reach, each side finds the other silent
    return false;
  }

  void mark(Position position) { unvouched_.emplace_back(clock_.seconds(), position); }

  void listen() {
    const std::string heard = read_shared(submitters_pulse_in(mailbox_.run()));
    const bool is_news = !heard.empty() && std::exchange(last_heard_, heard) != heard;
    if (heard == kStopWord) {
      is_dismissed_ = true;
    } else if (silence_.listen(clock_.seconds(), is_news) > most_silence_) {
      note_trouble("it heard nothing from the submitter");
    }
  }

  Result<> take_batch(std::int64_t number) {
    // Tests that were begun this late would only be cut short.
    if (number > 1 && time_left() < clock_.seconds() / 10) {
      pulse_.wants = 0;
      is_dismissed_ = true;
      return {};
    }
    pulse_.wants = number;
    static_cast<void>(beat());
    for (const platform::Stopwatch asking; !is_leaving();
         wait(std::clamp(asking.seconds() / 4, kAskPeriod, kBeatPeriod))) {
      const auto batch = read_tests(mailbox_.batch(number));
      if (!batch) continue;
      pulse_.wants = 0;
      is_dismissed_ = batch->empty();
      return is_dismissed_ ? Result<>() : run_batch(number, *batch);
    }
    return {};
  }

  [[nodiscard]] Result<shards::Group> find(const std::vector<ListedTest>& batch) const {
    shards::Group found;
    for (const ListedTest& test : batch) {
      const auto id = ids_.find({test.number, test.case_number});
      if (id == ids_.end() || !is_same_name(tests_[id->second].name, test.name)) {
        return fail("this node does not find test {}, {}; was the build changed, or the environment not exported?",
                    test.number, test.name);
      }
      found.push_back(id->second);
    }
    return found;
  }

  Result<> run_batch(std::int64_t number, const std::vector<ListedTest>& batch) {
    TRY_LET(group, find(batch));
    for (size_t place = 0; place < batch.size(); ++place) tests_[group[place]].run_serial |= batch[place].runs_alone;
    std::error_code error;
    std::filesystem::create_directory(mailbox_.results(number), error);
    if (error) return fail("cannot create {}: {}", mailbox_.results(number).string(), error.message());
    TRY_LET(pipe, platform::make_pipe());
    const pid_t parent = getpid();
    const pid_t child = fork();
    if (child < 0) return fail("cannot start a process: {}", platform::error_text());
    if (child == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      _exit(getppid() == parent && run_in_child(number, group, pipe.theirs) ? 0 : 1);
    }
    pipe.theirs.close();
    running_ = number;
    watch(child, pipe.ours.get());
    running_ = 0;
    if (platform::reap(child) != 0) note_trouble("the process that ran its tests was killed or failed");
    mark({number + 1, 0});
    return {};
  }

  bool run_in_child(std::int64_t number, const shards::Group& group, const platform::Descriptor& to_parent) {
    platform::die_of_signals_again();
    BatchConsole console(to_parent, time_left());
    try {
      tests_ = shards::subset(std::move(tests_), group);
      run::Request request = request_;
      request.folder = mailbox_.results(number);
      if (request.limits.stop_after) request.limits.stop_after = std::max(time_left(), 0.0);
      const auto run = run::run_tests(request, console);
      if (!run) console.warn(run.error().message);
      return run.has_value();
    } catch (const std::exception& error) {
      console.warn(error.what());
      return false;
    }
  }

  // Until the child is gone. A second signal would cost it its fixtures' cleanups, so it gets none if it has had one.
  void watch(pid_t child, int from_child) {
    bool is_stopping = false;
    for (;;) {
      const bool was_leaving = is_leaving();
      if (wait(kBeatPeriod, from_child)) {
        char sign = 0;
        if (read(from_child, &sign, 1) <= 0) return;
        if (!std::exchange(is_stopping, true))
          note_trouble(time_left() < 1 ? "its time limit was near" : "its job was told to end");
      } else if (was_leaving && !std::exchange(is_stopping, true)) {
        kill(child, SIGTERM);
      }
    }
  }

  Mailbox mailbox_;
  const run::Request& request_;
  std::vector<Test>& tests_;
  std::map<std::pair<int, int>, TestId> ids_;
  Seconds most_silence_;
  Pulse pulse_;
  platform::Stopwatch clock_;
  Seconds next_beat_ = 0;
  Silence silence_;
  std::string last_heard_;
  std::int64_t running_ = 0;  // the batch
  std::deque<std::pair<Seconds, Position>> unvouched_;
  bool is_dismissed_ = false;
  std::string trouble_;  // after which it vouches for nothing more
};

}  // namespace

Result<std::map<history::TestKey, std::vector<Profile>>> profiles_from_submitter(const std::filesystem::path& folder) {
  TRY_LET(tests, read_tests(orders_in(Mailbox{folder}.run())));
  std::map<history::TestKey, std::vector<Profile>> profiles;
  for (ListedTest& test : tests) profiles[{test.name, test.occurrence}] = std::move(test.profiles);
  return profiles;
}

Result<> work(const std::filesystem::path& folder, run::Request request, std::vector<Test>& tests, Seconds silence) {
  // On the node, so that only its first batch waits for the devices to be listed.
  const auto cache = platform::ScratchFolder::create(request.environment);
  request.state_folder = cache ? cache->path() : "";
  request.journal_copy.clear();
  request.timeline = {};
  request.check_budgets = nullptr;
  return Worker(folder, request, tests, silence).run();
}

}  // namespace testberth::slurm
