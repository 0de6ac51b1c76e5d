#pragma once

#include <memory>

#include "platform/process_tree.h"
#include "platform/windows/handle_loop.h"
#include "platform/windows/shared_leases.h"

namespace testberth::platform {

// Each tree is a job object. `leases` may be null.
std::unique_ptr<ProcessLauncher> make_job_launcher(HandleLoop& loop, const SharedLeases* leases, bool leaves_daemons);

}  // namespace testberth::platform
