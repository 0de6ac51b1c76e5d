#include "platform/linux/shepherded_tree.h"

#include <sys/wait.h>

#include <array>
#include <csignal>
#include <map>
#include <utility>

#include "platform/files.h"
#include "platform/linux/cpu_sampler.h"
#include "platform/linux/error_text.h"
#include "platform/linux/memory_sampler.h"
#include "platform/linux/message.h"
#include "platform/linux/proc.h"
#include "platform/linux/proc_resources.h"
#include "platform/linux/shepherds.h"
#include "platform/linux/stacks.h"
#include "platform/outlets.h"

namespace testberth::platform {

namespace {

int signal_named(const std::string& name) {
  static const std::map<std::string, int> kSignals{
      {"SIGINT", SIGINT}, {"SIGQUIT", SIGQUIT}, {"SIGTERM", SIGTERM}, {"SIGUSR1", SIGUSR1}, {"SIGUSR2", SIGUSR2}};
  return kSignals.at(name);
}

using TreesByShepherd = std::map<pid_t, const ProcessTree*>;

class ShepherdedTree final : public ProcessTree {
 public:
  ShepherdedTree(EventLoop& loop, Shepherds& shepherds, TreesByShepherd& trees, Shepherd shepherd, Outlets outlets)
      : loop_(loop),
        shepherds_(shepherds),
        trees_(trees),
        outlets_(std::move(outlets)),
        root_(shepherd.pid()),
        memory_(root_),
        shepherd_(std::move(shepherd)) {
    trees_[root_] = this;
  }
  ShepherdedTree(const ShepherdedTree&) = delete;
  ShepherdedTree& operator=(const ShepherdedTree&) = delete;
  ~ShepherdedTree() override { part_with_shepherd(); }

  Result<> open_channel() override {
    TRY_LET(ends, make_socket_pair());
    channel_ = std::move(ends);
    return {};
  }

  // If the other end is gone, an exit report will say so.
  void send(std::string_view message) override { send_bytes(channel_.ours.get(), message.data(), message.size()); }

  void start(const Command& command, const std::vector<size_t>& cpus, Listener listener) override {
    if (!shepherd_) return;
    listener_ = std::move(listener);
    shepherd_->start(command, cpus, channel_.theirs.get(), outlets_.their_output(), outlets_.their_errors());
    channel_.theirs.close();
    if (channel_.ours) channel_watch_ = loop_.when_readable(channel_.ours, [this] { read_channel(); });
    outlets_.listen(loop_, listener_);
    report_watch_ = loop_.when_readable(shepherd_->channel(), [this] { poll_exit(); });
  }

  [[nodiscard]] bool has_processes() const override { return shepherd_.has_value(); }

  void poll_exit() override {
    while (read_channel()) {
    }
    if (!shepherd_ || !is_ready(shepherd_->fd(), POLLIN)) return;
    const std::optional<ShepherdReport> report = shepherd_->read_report();
    if (!report) {
      abandon();
      return listener_.on_exit({.was_lost = true});
    }
    if (auto shepherd = report->all_ended ? part_with_shepherd() : std::nullopt)
      shepherds_.give_back(std::move(*shepherd));
    const int status = report->wait_status;
    listener_.on_exit({.start_problem = report->start_error == 0 ? "" : error_text(report->start_error),
                       .code = WIFEXITED(status) ? WEXITSTATUS(status) : 0,
                       .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
                       .seconds = report->seconds,
                       .cpu_seconds = report->cpu_seconds,
                       .largest_process = report->largest_process_bytes});
  }

  void drain_output() override { outlets_.drain(); }
  [[nodiscard]] size_t unread_output() const override { return outlets_.unread(); }
  [[nodiscard]] bool has_open_output() const override { return outlets_.is_open(); }
  [[nodiscard]] bool shows_all_output() const override { return outlets_.shows_all(); }

  void ask_to_stop() override { signal_all(SIGTERM); }
  void kill() override { signal_all(SIGKILL); }
  void suspend() override { signal_all(SIGSTOP); }
  void resume() override { signal_all(SIGCONT); }

  void send_signal(const std::string& name) override {
    if (shepherd_) shepherd_->signal_test(signal_named(name));
  }

  void relay(int signal) override {
    if (shepherd_) shepherd_->relay(signal);
  }

  void detach() override {
    if (auto shepherd = part_with_shepherd()) shepherds_.dismiss(std::move(*shepherd));
  }

  void abandon() override {
    if (auto shepherd = part_with_shepherd()) shepherds_.discard(std::move(*shepherd));
  }

  MemoryUse sample(Seconds age, bool wants_loaded_files) override {
    MemoryUse use = shepherd_ ? memory_.sample(age, wants_loaded_files) : MemoryUse();
    cpu_.sample(age, memory_.processes());
    return use;
  }

  [[nodiscard]] CpuUse cpu_use() const override { return cpu_.use(); }
  [[nodiscard]] std::vector<ProcessId> processes() const override {
    return {memory_.processes().begin(), memory_.processes().end()};
  }
  [[nodiscard]] std::vector<std::string> process_names() const override { return memory_.names(); }
  [[nodiscard]] OpenResources open_resources() const override {
    return shepherd_ ? open_resources_of(descendants_of(root_)) : OpenResources();
  }

  std::function<Stacks()> prepare_stacks(Seconds age, Seconds patience) override {
    const std::vector<pid_t> processes = shepherd_ ? descendants_of(root_) : std::vector<pid_t>();
    cpu_.sample(age, processes, true);
    return [=] { return stacks_of(processes, patience); };
  }

 private:
  // False if there was nothing to read.
  bool read_channel() {
    if (!channel_watch_) return false;
    std::array<char, 4096> buffer;  // NOLINT(*-member-init): it is filled next
    const ssize_t size = TEMP_FAILURE_RETRY(recv(channel_.ours.get(), buffer.data(), buffer.size(), MSG_DONTWAIT));
    if (size == 0 || (size < 0 && errno != EAGAIN)) channel_watch_.reset();
    if (size > 0) listener_.on_message({buffer.data(), static_cast<size_t>(size)});
    return size > 0;
  }

  void signal_all(int signal) const {
    if (shepherd_) shepherd_->signal_all(signal);
  }

  std::optional<Shepherd> part_with_shepherd() {
    report_watch_.reset();
    if (shepherd_) trees_.erase(root_);
    return std::exchange(shepherd_, std::nullopt);
  }

  EventLoop& loop_;
  Shepherds& shepherds_;
  TreesByShepherd& trees_;
  Listener listener_;
  Outlets outlets_;
  pid_t root_;
  MemorySampler memory_;
  CpuSampler cpu_;
  std::optional<Shepherd> shepherd_;  // until the last process is gone
  Subscription report_watch_;
  Channel channel_;
  Subscription channel_watch_;
};

class ShepherdLauncher final : public ProcessLauncher {
 public:
  ShepherdLauncher(EventLoop& loop, std::string program, int lease_fd, bool stay_in_our_group)
      : loop_(loop), shepherds_(loop, std::move(program), lease_fd, stay_in_our_group) {}

  Result<std::unique_ptr<ProcessTree>> prepare(OutputRoute route) override {
    TRY_LET(outlets, Outlets::open(route));
    TRY_LET(shepherd, shepherds_.take());
    return std::make_unique<ShepherdedTree>(loop_, shepherds_, trees_, std::move(shepherd), std::move(outlets));
  }

  // A thread's id leads to its process's parent just as well.
  [[nodiscard]] Lineage lineage_of(ProcessId process) const override {
    std::optional<pid_t> ancestor = parent_of(static_cast<pid_t>(process));
    const bool exists = ancestor.has_value();
    for (; ancestor > 1; ancestor = parent_of(*ancestor)) {
      if (const auto tree = trees_.find(*ancestor); tree != trees_.end()) return {.exists = true, .tree = tree->second};
    }
    pid_t ours = getpid();
    while (ours > 1 && ours != process) ours = parent_of(ours).value_or(1);
    return {.exists = exists, .is_our_ancestor = process == ours || process == 1};
  }

  [[nodiscard]] int most_trees() const override { return shepherds_.most_tests(); }
  [[nodiscard]] bool keeps_orphans() const override { return shepherds_.can_adopt(); }

 private:
  EventLoop& loop_;
  Shepherds shepherds_;
  TreesByShepherd trees_;
};

}  // namespace

std::unique_ptr<ProcessLauncher> make_shepherd_launcher(EventLoop& loop, std::string program, int lease_fd,
                                                        bool stay_in_our_group) {
  return std::make_unique<ShepherdLauncher>(loop, std::move(program), lease_fd, stay_in_our_group);
}

}  // namespace testberth::platform
