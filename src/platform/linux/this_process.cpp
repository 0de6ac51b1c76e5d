#include "platform/this_process.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cstdlib>

#include "base/signals.h"
#include "platform/files.h"
#include "platform/linux/signals.h"
#include "platform/linux/spawn.h"

namespace testberth::platform {

static_assert(kHangupSignal == SIGHUP && kInterruptSignal == SIGINT && kKillSignal == SIGKILL &&
              kBrokenPipeSignal == SIGPIPE && kTerminateSignal == SIGTERM);

Environment own_environment() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view assignment = *entry;
    const size_t equals = assignment.find('=');
    if (equals != std::string_view::npos)
      environment.emplace(assignment.substr(0, equals), assignment.substr(equals + 1));
  }
  return environment;
}

void prepare_process() {
  // If a standard stream is closed, the next file that we open would take its place.
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_RDWR);  // NOLINT(android-cloexec-open): tests inherit it
  }
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
}

ProcessId own_process_id() {
  return getpid();
}

std::string own_user_id() {
  return std::to_string(geteuid());
}

Result<std::filesystem::path> own_program() {
  std::error_code error;
  std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe", error);
  if (error) return fail("cannot find testberth's own files through /proc/self/exe: {}", error.message());
  return program;
}

std::vector<size_t> usable_cpus() {
  cpu_set_t usable;
  if (sched_getaffinity(0, sizeof usable, &usable) != 0) return {};
  std::vector<size_t> cpus;
  for (size_t cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &usable)) cpus.push_back(cpu);
  }
  return cpus;
}

std::optional<double> load_average() {
  double load = 0;
  return getloadavg(&load, 1) == 1 ? std::optional(load) : std::nullopt;
}

std::string system_name() {
  utsname system{};
  uname(&system);
  return fmt::format("{} {} {}", system.sysname, system.release, system.machine);
}

std::string boot_id() {
  return read_file("/proc/sys/kernel/random/boot_id").value_or("");
}

bool is_in_pid_namespace(const std::filesystem::path& root) {
  std::error_code error;
  const std::filesystem::path own = std::filesystem::read_symlink(root / "proc/self/ns/pid", error);
  return !error && own != "pid:[4026531836]";  // the kernel's PROC_PID_INIT_INO
}

std::error_code become(const std::vector<std::string>& command) {
  for (const int signal : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(signal, SIG_DFL));
  execvp(command.front().c_str(), c_strings(command).data());
  return {errno, std::generic_category()};
}

void die_of_signals_again() {
  for (const int signal : ending_signals()) static_cast<void>(std::signal(signal, SIG_DFL));
}

void die_of(int signal) {
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  static_cast<void>(std::signal(signal, SIG_DFL));
  static_cast<void>(std::raise(signal));
}

}  // namespace testberth::platform
