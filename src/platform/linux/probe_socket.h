#pragma once

#include <memory>

#include "platform/probe_channel.h"

namespace testberth::platform {

// A Unix socket, over which each account is passed as a descriptor.
std::unique_ptr<ProbeChannel> make_probe_socket(EventLoop& loop);

}  // namespace testberth::platform
