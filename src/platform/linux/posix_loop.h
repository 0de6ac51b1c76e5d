// This header keeps Asio out of every other file, which would each take seconds more to build.
#pragma once

#include <memory>

#include "platform/event_loop.h"

namespace testberth::platform {

// Its when_readable() takes any pipe or socket, and makes it non-blocking.
std::unique_ptr<EventLoop> make_posix_loop();

}  // namespace testberth::platform
