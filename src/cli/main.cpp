#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <exception>

#include "cli/commands.h"

namespace testberth::cli {
namespace {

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
  // A closed pipe or a file size limit is then an error of that write, and not the end of the run.
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
}

int run_program(const std::vector<std::string>& arguments) {
  prepare_process();
  const Ending ending = execute(arguments, own_environment());
  if (ending.signal != 0) {
    // As ctest does: a shell loop or make stops only for a child that died of the signal.

    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    static_cast<void>(std::signal(ending.signal, SIG_DFL));
    static_cast<void>(std::raise(ending.signal));
  }
  return ending.exit_code;
}

}  // namespace
}  // namespace testberth::cli

int main(int argc, char** argv) {
  using namespace testberth::cli;  // NOLINT(google-build-using-namespace)
  try {
    return run_program({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    return refuse({error.what()}, kExitFailure).exit_code;
  }
}
