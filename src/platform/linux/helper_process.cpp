#include "platform/helper_process.h"

#include <sys/prctl.h>

#include <algorithm>
#include <csignal>

#include "platform/linux/message.h"
#include "platform/linux/spawn.h"

namespace testberth::platform {

Result<std::unique_ptr<HelperProcess>> HelperProcess::start(const Command& command) {
  TRY_LET(ends, make_socket_pair());
  TRY_LET(pid, spawn(command.arguments.front(), command, {ends.theirs.get(), -1, -1}));
  return std::make_unique<HelperProcess>(pid, std::move(ends.ours));
}

HelperProcess::~HelperProcess() {
  const auto pid = static_cast<pid_t>(id_);
  kill(pid, SIGKILL);
  // Its socket closes as it dies. One that is stuck in a driver is not waited for.
  shutdown(channel_.get(), SHUT_WR);
  if (is_ready(channel_.get(), POLLRDHUP, 1000)) reap(pid);
}

bool HelperProcess::answers_within(Seconds patience) const {
  return is_ready(channel_.get(), POLLIN, static_cast<int>(1000 * std::max(patience, 0.0)));
}

Descriptor begin_as_helper() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  return Descriptor(STDIN_FILENO);
}

bool send_all(const Descriptor& channel, const void* data, size_t size) {
  return send_bytes(channel.get(), data, size);
}

bool receive_all(const Descriptor& channel, void* data, size_t size) {
  return receive_bytes(channel.get(), data, size);
}

}  // namespace testberth::platform
