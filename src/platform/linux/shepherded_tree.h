#pragma once

#include <memory>
#include <string>

#include "platform/event_loop.h"
#include "platform/process_tree.h"

namespace testberth::platform {

// Each tree hangs below a shepherd, which is `program`. See Shepherds for the other arguments.
std::unique_ptr<ProcessLauncher> make_shepherd_launcher(EventLoop& loop, std::string program, int lease_fd,
                                                        bool stay_in_our_group);

}  // namespace testberth::platform
