#pragma once

#include <memory>

#include "platform/probe_channel.h"
#include "platform/windows/handle_loop.h"

namespace testberth::platform {

// A named pipe, over which each account is passed as the number in the name of its mapping.
std::unique_ptr<ProbeChannel> make_probe_pipe(HandleLoop& loop);

}  // namespace testberth::platform
