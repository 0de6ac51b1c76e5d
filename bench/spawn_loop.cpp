// spawn_loop COUNT JOBS PROGRAM: the least that any test runner must do.
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

int main(int argc, char** argv) {
  if (argc != 4) return 1;
  const long count = std::strtol(argv[1], nullptr, 10);
  const long jobs = std::strtol(argv[2], nullptr, 10);
  const std::array<char*, 2> arguments{argv[3], nullptr};
  for (long started = 0; started < count; ++started) {
    pid_t pid = 0;
    if (started >= jobs) wait(nullptr);
    if (posix_spawn(&pid, argv[3], nullptr, nullptr, arguments.data(), environ) != 0) return 1;
  }
  while (wait(nullptr) > 0) {
  }
  return 0;
}
