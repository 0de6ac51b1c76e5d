#include "os/capture.h"

#include <poll.h>

#include <array>
#include <csignal>

#include "os/clock.h"

namespace testberth::os {

Result<Captured> run_and_capture(const Command& command, Seconds timeout) {
  TRY_LET(output, make_pipe());
  TRY_LET(errors, make_pipe());
  TRY_LET(pid, spawn(command.arguments.front(), command, {-1, output.theirs.get(), errors.theirs.get()}));
  output.theirs.close();
  errors.theirs.close();

  Captured captured;
  const Stopwatch waited;
  std::array<pollfd, 2> open{{{output.ours.get(), POLLIN, 0}, {errors.ours.get(), POLLIN, 0}}};
  std::array<char, 4096> buffer{};
  while (open[0].fd >= 0 || open[1].fd >= 0) {
    if (waited.seconds() > timeout) {
      kill(-pid, SIGKILL);
      reap(pid);
      return fail("{} did not end within {}", command.arguments.front(), format_duration(timeout));
    }
    if (poll(open.data(), open.size(), 100) <= 0) continue;
    for (pollfd& pipe : open) {
      if (pipe.revents == 0) continue;
      const ssize_t size = read(pipe.fd, buffer.data(), buffer.size());
      if (size <= 0) pipe.fd = -1;
      if (size > 0)
        (&pipe == open.data() ? captured.output : captured.errors).append(buffer.data(), static_cast<size_t>(size));
    }
  }
  captured.succeeded = reap(pid) == 0;
  return captured;
}

}  // namespace testberth::os
