#include "platform/windows/job_tree.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "base/exceptions.h"
#include "base/signals.h"
#include "platform/clock.h"
#include "platform/outlets.h"
#include "platform/sampling.h"
#include "platform/windows/members.h"
#include "platform/windows/ports.h"
#include "platform/windows/spawn.h"

namespace testberth::platform {
namespace {

// An event for a group that has nobody on our console may go to all who are on it.
bool send_break(DWORD group) {
  std::array<DWORD, 1024> attached{};
  GetConsoleProcessList(attached.data(), static_cast<DWORD>(attached.size()));
  return std::ranges::count(attached, group) > 0 && GenerateConsoleCtrlEvent(CTRL_BREAK_EVENT, group) != 0;
}

// How much CPU a job gets. Windows does not tell how long it waits for one.
class JobClock {
 public:
  void sample(Seconds age, const Job& job, bool is_due = false) {
    const Seconds interval = age - age_;
    if (interval < least_cpu_interval(age_, is_due)) return;
    const Job::Totals before = std::exchange(totals_, job.totals());
    age_ = age;
    if (totals_.computed == 0) return;
    use_.demand = (totals_.computed - before.computed) / interval;
    use_.is_idle = use_.demand < kIdleLoad && totals_.written == before.written;
  }

  [[nodiscard]] CpuUse use() const { return use_; }

 private:
  Seconds age_ = 0;
  Job::Totals totals_;
  CpuUse use_{.demand = std::nullopt};
};

using TreesByJob = std::map<const Job*, const ProcessTree*>;

struct TreeOptions {
  const SharedLeases* leases;
  bool leaves_daemons;
};

class JobTree final : public ProcessTree {
 public:
  JobTree(HandleLoop& loop, TreesByJob& trees, TreeOptions options, Members members, Outlets outlets)
      : loop_(loop), trees_(trees), options_(options), members_(std::move(members)), outlets_(std::move(outlets)) {
    trees_[&members_.all()] = this;
  }
  JobTree(const JobTree&) = delete;
  JobTree& operator=(const JobTree&) = delete;
  ~JobTree() override {
    if (has_processes_) members_.kill();
    trees_.erase(&members_.all());
  }

  Result<> open_channel() override { return fail("workers are not available on Windows"); }
  void send(std::string_view /*message*/) override {}

  void start(const Command& command, const std::vector<size_t>& cpus, Listener listener) override {
    if (!has_processes_) return;
    listener_ = std::move(listener);
    has_own_group_ = !command.stays_in_our_group;
    HANDLE output = handle_of(outlets_.their_output());
    auto child = spawn(options_.leaves_daemons ? command : with_own_pdb_server(command),
                       {.input = GetStdHandle(STD_INPUT_HANDLE),
                        .output = output,
                        .errors = outlets_.their_errors() < 0 ? output : handle_of(outlets_.their_errors()),
                        .jobs = members_.jobs(),
                        .is_suspended = true});
    outlets_.listen(loop_, listener_);
    if (!child) {
      report_.start_problem = child.error().message();
      watch_ = loop_.after(0, [this] { poll_exit(); });
      return;
    }
    first_ = std::move(*child);
    let_first_run(cpus);
    watch_ = loop_.when_signalled(first_.process, [this] { poll_exit(); });
  }

  [[nodiscard]] bool has_processes() const override { return has_processes_; }

  void poll_exit() override {
    if (!watch_ || (first_.process && !is_signalled(first_.process))) return;
    const bool is_first_news = !std::exchange(has_first_ended_, true);
    if (is_first_news && first_.process) describe_first_exit();
    members_.look();
    if (is_killing_) members_.kill();  // again and again, since they may start others meanwhile
    if (members_.empty()) {
      stop_watching();
    } else {
      watch_ = loop_.after(is_killing_ ? 0.005 : 0.02, [this] { poll_exit(); });
      if (!is_first_news) return;
    }
    report_.cpu_seconds = members_.all().totals().computed;
    report_.largest_process = members_.peak();
    listener_.on_exit(report_);
  }

  void drain_output() override { outlets_.drain(); }
  [[nodiscard]] size_t unread_output() const override { return outlets_.unread(); }
  [[nodiscard]] bool has_open_output() const override { return outlets_.is_open(); }
  [[nodiscard]] bool shows_all_output() const override { return outlets_.shows_all(); }

  // Ctrl-Break is the one gentle way, and it reaches only a group on our own console.
  void ask_to_stop() override {
    if (!has_processes_) return;
    members_.resume();
    if (!has_own_group_ || has_first_ended_ || !send_break(first_.id)) kill();
  }

  void kill() override {
    is_killing_ = true;
    if (has_processes_) members_.kill();
  }

  void suspend() override { members_.suspend(); }
  void resume() override { members_.resume(); }

  void send_signal(const std::string& /*name*/) override { ask_to_stop(); }
  void relay(int /*signal*/) override {}  // the console has told all its processes

  void detach() override {
    members_.let_go();
    stop_watching();
  }

  void abandon() override {
    kill();
    stop_watching();
  }

  MemoryUse sample(Seconds age, bool wants_loaded_files) override {
    if (!has_processes_) return {};
    members_.look();
    clock_.sample(age, members_.all());
    MemoryUse use{members_.measure()};
    if (wants_loaded_files && age >= next_library_check_) {
      use.loaded_files = members_.loaded_files();
      next_library_check_ = next_library_check(age);
    }
    return use;
  }

  [[nodiscard]] CpuUse cpu_use() const override { return clock_.use(); }
  [[nodiscard]] std::vector<ProcessId> processes() const override { return members_.ids(); }
  [[nodiscard]] std::vector<std::string> process_names() const override { return members_.names(); }
  [[nodiscard]] OpenResources open_resources() const override {
    const std::vector<DWORD> ids = members_.all().process_ids();
    return {.ports = ports_of({ids.begin(), ids.end()}), .written = members_.all().totals().written};
  }

  std::function<Stacks()> prepare_stacks(Seconds age, Seconds /*patience*/) override {
    clock_.sample(age, members_.all(), true);
    return [] { return Stacks{.problem = "none are taken on Windows"}; };
  }

 private:
  void let_first_run(const std::vector<size_t>& cpus) {
    HANDLE process = handle_of(first_.process);
    DWORD_PTR mask = 0;
    for (const size_t cpu : cpus) mask |= DWORD_PTR{1} << cpu;
    if (mask != 0) SetProcessAffinityMask(process, mask);
    // With a handle that allows nothing, our entry in the ledger lasts until this process is gone too.
    if (HANDLE theirs = nullptr; options_.leases != nullptr && options_.leases->entry())
      DuplicateHandle(GetCurrentProcess(), handle_of(options_.leases->entry()), process, &theirs, 0, FALSE, 0);
    stopwatch_ = {};
    ResumeThread(handle_of(first_.thread));
    first_.thread.close();
  }

  void describe_first_exit() {
    constexpr Seconds kClockTick = 1.0 / 64;
    const DWORD code = exit_code_of(first_);
    const bool was_killed = is_killing_ && code == kKilledCode;
    report_.code = was_killed ? 0 : static_cast<int>(code);
    report_.signal = was_killed ? kKillSignal : signal_for_exception(report_.code);
    // The system's times are coarse and follow the date, but they are right if we have come late to look.
    report_.seconds = stopwatch_.seconds();
    FILETIME began{};
    FILETIME ended{};
    FILETIME unused{};
    GetProcessTimes(handle_of(first_.process), &began, &ended, &unused, &unused);
    if (const Seconds lived = seconds_in(ended) - seconds_in(began); seconds_in(began) > 0 && lived >= 0)
      report_.seconds = std::min(report_.seconds, lived + kClockTick);
  }

  void stop_watching() {
    watch_.reset();
    has_processes_ = false;
  }

  HandleLoop& loop_;
  TreesByJob& trees_;
  TreeOptions options_;
  Members members_;
  Listener listener_;
  Outlets outlets_;
  Child first_;
  Stopwatch stopwatch_;
  JobClock clock_;
  ExitReport report_;
  Subscription watch_;
  Seconds next_library_check_ = 0;
  bool has_processes_ = true;
  bool has_own_group_ = false;
  bool has_first_ended_ = false;
  bool is_killing_ = false;
};

class JobLauncher final : public ProcessLauncher {
 public:
  JobLauncher(HandleLoop& loop, TreeOptions options) : loop_(loop), options_(options) {}

  Result<std::unique_ptr<ProcessTree>> prepare(OutputRoute route) override {
    TRY_LET(outlets, Outlets::open(route));
    TRY_LET(members, Members::create(options_.leaves_daemons));
    return std::make_unique<JobTree>(loop_, trees_, options_, std::move(members), std::move(outlets));
  }

  [[nodiscard]] Lineage lineage_of(ProcessId id) const override {
    const Descriptor process = own(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, static_cast<DWORD>(id)));
    if (!process) return {.exists = GetLastError() == ERROR_ACCESS_DENIED};
    const auto found =
        std::ranges::find_if(trees_, [&](const auto& one) { return one.first->has(handle_of(process)); });
    return {.exists = true, .tree = found == trees_.end() ? nullptr : found->second};
  }

  [[nodiscard]] int most_trees() const override { return std::numeric_limits<int>::max(); }
  [[nodiscard]] bool keeps_orphans() const override { return true; }

 private:
  HandleLoop& loop_;
  TreeOptions options_;
  TreesByJob trees_;
};

}  // namespace

std::unique_ptr<ProcessLauncher> make_job_launcher(HandleLoop& loop, const SharedLeases* leases, bool leaves_daemons) {
  return std::make_unique<JobLauncher>(loop, TreeOptions{leases, leaves_daemons});
}

}  // namespace testberth::platform
