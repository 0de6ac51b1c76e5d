// A test's processes: the one that is started, and all that it starts, however they are orphaned.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/output_route.h"
#include "platform/command.h"
#include "platform/open_resources.h"
#include "platform/terminal.h"
#include "platform/this_process.h"

namespace testberth::platform {

// Told when the first process ends, and again when the last one does if that is later.
struct ExitReport {
  std::string start_problem;  // why the first process could not be started
  int code = 0;
  int signal = 0;  // that it died of; on Windows the nearest to its exception, which is then in `code`
  Seconds seconds = 0;
  Seconds cpu_seconds = 0;  // 0: not measured, as for the next
  Bytes largest_process = 0;
  bool was_lost = false;  // whatever watched over the processes was killed, so nothing else here is known
};

struct MemoryUse {
  Bytes resident = 0;                     // with the pages that they share counted once
  std::vector<std::string> loaded_files;  // for each process, a text that names its libraries; mostly not read
};

struct CpuUse {
  std::optional<double> demand = 1;    // the cores that they kept busy or waited for, between the last two looks
  bool is_idle = false;                // between those looks, they neither computed to speak of nor wrote anything
  std::optional<double> waiting_part;  // of their time so far, for which a thread could have run and had no CPU
};

struct Stacks {
  std::string text;  // for each process: its command, where the kernel has it wait, and its threads' stacks
  std::vector<std::string> frames;  // the innermost functions of the youngest process that showed any
  std::string problem;              // why there are none
};

class ProcessTree {
 public:
  struct Listener {
    // `was_full` says that the writer may have had to wait for us.
    std::function<void(Stream stream, std::string_view piece, bool was_full)> on_output;
    std::function<void()> after_output;  // also when a stream is closed, but not from drain_output()
    std::function<void(const ExitReport&)> on_exit;
    std::function<void(std::string_view piece)> on_message;  // from its channel, if it has one
  };

  virtual ~ProcessTree() = default;

  // Before start(): makes its standard input a channel that goes both ways.
  virtual Result<> open_channel() = 0;
  virtual void send(std::string_view message) = 0;

  // The first argument is the program's path. With no `cpus` it may use any.
  virtual void start(const Command& command, const std::vector<size_t>& cpus, Listener listener) = 0;

  // False once the last process is gone, or after detach() or abandon(). Signals then go nowhere.
  [[nodiscard]] virtual bool has_processes() const = 0;

  // Tells the listener now of messages and of an exit that the loop has not got round to.
  virtual void poll_exit() = 0;

  // Tells the listener now of the output that is waiting.
  virtual void drain_output() = 0;
  [[nodiscard]] virtual size_t unread_output() const = 0;
  [[nodiscard]] virtual bool has_open_output() const = 0;
  [[nodiscard]] virtual bool shows_all_output() const = 0;  // no stream goes past us

  // These reach every process.
  virtual void ask_to_stop() = 0;
  virtual void kill() = 0;
  virtual void suspend() = 0;
  virtual void resume() = 0;

  // These reach the first process alone. `name` is one that TIMEOUT_SIGNAL_NAME allows.
  virtual void send_signal(const std::string& name) = 0;
  virtual void relay(int signal) = 0;  // one that we got, unless the process got it too

  virtual void detach() = 0;   // the processes that are left go on by themselves
  virtual void abandon() = 0;  // they do not die, so we kill what we can and stop waiting

  // `age` is the time since the start. To be called every few hundredths of a second.
  virtual MemoryUse sample(Seconds age, bool wants_loaded_files) = 0;
  [[nodiscard]] virtual CpuUse cpu_use() const = 0;
  [[nodiscard]] virtual std::vector<ProcessId> processes() const = 0;  // as of the last sample
  [[nodiscard]] virtual std::vector<std::string> process_names() const = 0;
  [[nodiscard]] virtual OpenResources open_resources() const = 0;  // it takes a millisecond or so

  // Brings cpu_use() up to date. The function takes the stacks, on any thread, and blocks for about `patience` at most.
  virtual std::function<Stacks()> prepare_stacks(Seconds age, Seconds patience) = 0;
};

// Where a process or thread stands to this run.
struct Lineage {
  bool exists = false;
  bool is_our_ancestor = false;
  const ProcessTree* tree = nullptr;  // that it is in
};

// It must outlive its trees.
class ProcessLauncher {
 public:
  virtual ~ProcessLauncher() = default;

  // A tree that has not started yet.
  virtual Result<std::unique_ptr<ProcessTree>> prepare(OutputRoute route) = 0;

  [[nodiscard]] virtual Lineage lineage_of(ProcessId process) const = 0;

  // How many trees the limit on open files leaves room for.
  [[nodiscard]] virtual int most_trees() const = 0;

  // Whether an orphan stays in its tree. In an old sandbox it does not.
  [[nodiscard]] virtual bool keeps_orphans() const = 0;
};

}  // namespace testberth::platform
