#include "os/spawn.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <termios.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <mutex>
#include <set>

#include "core/text.h"
#include "os/files.h"
#include "os/process_tree.h"

namespace testberth::os {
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

}  // namespace

Result<Channel> make_socket_pair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return fail("cannot create a socket: {}", error_text());
  }
  return Channel{Descriptor(ends[0]), Descriptor(ends[1])};
}

Result<Channel> make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return fail("cannot create a pipe: {}", error_text());
  return Channel{Descriptor(ends[0]), Descriptor(ends[1])};
}

Result<Channel> make_terminal() {
  Channel ends{Descriptor(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC))};
  if (ends.ours && unlockpt(ends.ours.get()) == 0)
    ends.theirs = Descriptor(ioctl(ends.ours.get(), TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC));
  termios modes{};
  if (!ends.theirs || tcgetattr(ends.theirs.get(), &modes) != 0) return fail("cannot create a pty: {}", error_text());
  cfmakeraw(&modes);
  tcsetattr(ends.theirs.get(), TCSANOW, &modes);
  return ends;
}

std::optional<std::string> find_program(const std::string& name, std::string_view search_path) {
  std::error_code ignored;
  if (name.find('/') != std::string::npos)
    return std::filesystem::exists(name, ignored) ? std::optional(name) : std::nullopt;
  for (const std::string_view folder : split(search_path.empty() ? "/usr/local/bin:/usr/bin:/bin" : search_path, ':')) {
    std::string path = fmt::format("{}/{}", folder, name);
    if (access(path.c_str(), X_OK) == 0 && !std::filesystem::is_directory(path, ignored)) return path;
  }
  return std::nullopt;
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

Result<pid_t> spawn(const std::string& program, const Command& command, const std::vector<int>& descriptors) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  const int count = static_cast<int>(descriptors.size());
  std::vector<Descriptor> sources;  // copied above the targets, so that filling one target clobbers no source
  for (const int fd : descriptors) {
    const int target = static_cast<int>(sources.size());
    const Descriptor& source = sources.emplace_back(fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, count));
    if (fd < 0) {
      posix_spawn_file_actions_addopen(&actions, target, "/dev/null", O_RDWR, 0);
    } else {
      posix_spawn_file_actions_adddup2(&actions, source ? source.get() : fd, target);
    }
  }
  if (!command.directory.empty()) posix_spawn_file_actions_addchdir_np(&actions, command.directory.c_str());
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigfillset(&signals);
  if (command.stays_in_our_group) {
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
  }
  posix_spawnattr_setsigdefault(&attributes, &signals);
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  constexpr short kResetSignals = POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK;
  constexpr short kOwnSession = kResetSignals | POSIX_SPAWN_SETSID;
  posix_spawnattr_setflags(&attributes, command.stays_in_our_group ? kResetSignals : kOwnSession);

  pid_t pid = 0;
  const std::scoped_lock lock(spawned().mutex);  // so that the child is never seen before it is noted
  const int error = posix_spawnp(&pid, program.c_str(), &actions, &attributes, c_strings(command.arguments).data(),
                                 c_strings(command.environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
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

}  // namespace testberth::os
