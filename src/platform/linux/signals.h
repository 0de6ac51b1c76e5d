#pragma once

#include <csignal>
#include <functional>
#include <vector>

namespace testberth::platform {

// Those that end a run in good order.
inline std::vector<int> ending_signals() {
  struct sigaction hangup {};
  sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler == SIG_IGN) return {SIGINT, SIGTERM};  // under nohup
  return {SIGINT, SIGTERM, SIGHUP};
}

// Those that a wrapper passes on to its command.
inline std::vector<int> relayed_signals() {
  std::vector<int> signals{SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM};
  std::erase_if(signals, [](int signal) {
    struct sigaction action {};
    return sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
  });
  return signals;
}

// From now on they only break into a system call. None gets through while `release` removes their old handlers.
inline void outlast_signals(const std::vector<int>& signals, const std::function<void()>& release) {
  sigset_t blocked;
  sigemptyset(&blocked);
  for (const int signal : signals) sigaddset(&blocked, signal);
  pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
  release();
  struct sigaction interrupt_only {};
  interrupt_only.sa_handler = [](int /*signal*/) {};
  for (const int signal : signals) sigaction(signal, &interrupt_only, nullptr);
  pthread_sigmask(SIG_UNBLOCK, &blocked, nullptr);
}

}  // namespace testberth::platform
