// This header keeps Asio out of every other file, which would each take seconds more to build.
#pragma once

#include <memory>

#include "platform/event_loop.h"

namespace testberth::platform {

class HandleLoop : public EventLoop {
 public:
  // Calls back once, when an event is set or a process has ended.
  [[nodiscard]] virtual Subscription when_signalled(const Descriptor& object, std::function<void()> callback) = 0;
};

// Its when_readable() takes a pipe that was opened for overlapped use.
std::unique_ptr<HandleLoop> make_handle_loop();

}  // namespace testberth::platform
