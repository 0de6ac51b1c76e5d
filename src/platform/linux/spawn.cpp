#include "platform/linux/spawn.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <mutex>
#include <set>

#include "platform/files.h"
#include "platform/linux/error_text.h"
#include "platform/linux/proc.h"

namespace testberth::platform {
namespace {

// The children that spawn() started and that are not reaped yet. Background threads start some too.
struct Spawned {
  std::mutex mutex;
  std::multiset<pid_t> pids;  // a number may be used again before it is erased here
};

Spawned& spawned() {
  static Spawned all;
  return all;
}

std::optional<int> wait_for(pid_t pid, int options) {
  int status = -1;
  if (TEMP_FAILURE_RETRY(waitpid(pid, &status, options)) == 0) return std::nullopt;
  const std::scoped_lock lock(spawned().mutex);
  spawned().pids.extract(pid);
  return status;
}

struct Child {
  const char* program;
  const Command& command;
  std::vector<char*> arguments;
  std::vector<char*> environment;
  bool dies_with_us;
  std::vector<Descriptor> sources;  // above the targets, so that filling one target clobbers no source
  int error = 0;
};

// It shares our memory until it execs, and has all signals blocked.
[[noreturn]] void become(Child& child) {
  const bool keeps_ignoring = child.command.stays_in_our_group;
  for (int signal = 1; signal < NSIG; ++signal) {
    struct sigaction was {};
    sigaction(signal, nullptr, &was);
    const struct sigaction by_default {};
    if (was.sa_handler == SIG_DFL) continue;
    if (was.sa_handler != SIG_IGN || !keeps_ignoring || signal == SIGPIPE || signal == SIGXFSZ)
      sigaction(signal, &by_default, nullptr);
  }
  if (!child.command.stays_in_our_group) setsid();
  if (child.dies_with_us) prctl(PR_SET_PDEATHSIG, SIGKILL);
  bool is_ready = child.command.directory.empty() || chdir(child.command.directory.c_str()) == 0;
  for (size_t i = 0; i < child.sources.size(); ++i)
    is_ready = is_ready && dup2(child.sources[i].get(), static_cast<int>(i)) >= 0;
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  if (is_ready) execvpe(child.program, child.arguments.data(), child.environment.data());
  child.error = errno;
  _exit(127);
}

// Not posix_spawn, which can change the child's folder only from glibc 2.29 on.
[[gnu::noinline]] pid_t start_child(Child& child) {
  // NOLINTNEXTLINE(*vfork,cert-pos33-c,*-unsafe-functions): fork would copy a large run's page tables
  const pid_t pid = vfork();
  if (pid == 0) become(child);  // NOLINT(clang-analyzer-unix.Vfork): it makes only system calls
  return pid;
}

}  // namespace

Result<Channel> make_socket_pair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return fail("cannot create a socket: {}", error_text());
  }
  return Channel{Descriptor(ends[0]), Descriptor(ends[1])};
}

std::vector<char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) {
    pointers.push_back(const_cast<char*>(text.c_str()));  // NOLINT(*-const-cast): exec does not write to them
  }
  pointers.push_back(nullptr);
  return pointers;
}

Result<pid_t> spawn(const std::string& program, const Command& command, const std::vector<int>& descriptors,
                    bool dies_with_us) {
  Child child{program.c_str(), command, c_strings(command.arguments), c_strings(command.environment), dies_with_us};
  for (const int fd : descriptors) {
    const Descriptor nothing(fd < 0 ? open("/dev/null", O_RDWR | O_CLOEXEC) : -1);
    child.sources.emplace_back(
        fcntl(fd < 0 ? nothing.get() : fd, F_DUPFD_CLOEXEC, static_cast<int>(descriptors.size())));
    if (!child.sources.back()) return fail("cannot start {}: {}", program, error_text());
  }
  const std::scoped_lock lock(spawned().mutex);  // so that the child is never seen before it is noted
  sigset_t all;
  sigset_t ours;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &ours);
  const pid_t pid = start_child(child);
  const int error = pid < 0 ? errno : child.error;
  pthread_sigmask(SIG_SETMASK, &ours, nullptr);
  if (error != 0 && pid > 0) TEMP_FAILURE_RETRY(waitpid(pid, nullptr, 0));
  if (error != 0) return fail("cannot start {}: {}", program, error_text(error));
  spawned().pids.insert(pid);
  return pid;
}

int reap(pid_t pid) {
  return wait_for(pid, 0).value_or(-1);
}

std::optional<int> try_reap(pid_t pid) {
  return wait_for(pid, WNOHANG);
}

std::vector<pid_t> adopted_children() {
  const std::scoped_lock lock(spawned().mutex);
  std::vector<pid_t> children = children_of(getpid());
  std::erase_if(children, [](pid_t pid) { return spawned().pids.contains(pid); });
  return children;
}

}  // namespace testberth::platform
