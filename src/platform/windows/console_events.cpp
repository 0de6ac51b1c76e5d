#include "platform/windows/console_events.h"

#include <mutex>
#include <utility>

#include "base/signals.h"
#include "platform/windows/win32.h"

namespace testberth::platform {
namespace {

std::mutex listener_mutex;
std::function<void(int)> console_listener;
bool is_listening = false;

BOOL WINAPI hear_console(DWORD event) {
  if (event == CTRL_LOGOFF_EVENT) return FALSE;  // a service hears it for every user
  const bool is_by_key = event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT;
  {
    const std::lock_guard lock(listener_mutex);
    if (console_listener) console_listener(is_by_key ? kInterruptSignal : kHangupSignal);
  }
  if (!is_by_key) Sleep(INFINITE);  // the process would be ended as soon as this returned
  return TRUE;
}

}  // namespace

void listen_to_console(std::function<void(int)> listener) {
  {
    const std::lock_guard lock(listener_mutex);
    console_listener = std::move(listener);
  }
  if (!std::exchange(is_listening, true)) SetConsoleCtrlHandler(hear_console, TRUE);
}

void stop_listening_to_console() {
  if (std::exchange(is_listening, false)) SetConsoleCtrlHandler(hear_console, FALSE);
}

}  // namespace testberth::platform
