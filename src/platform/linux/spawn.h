// Starting testberth's own helpers. Tests are started by a shepherd instead.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "platform/command.h"
#include "platform/pipes.h"

namespace testberth::platform {

Result<Channel> make_socket_pair();

// The null-terminated list that exec takes. It points into `strings`.
std::vector<char*> c_strings(const std::vector<std::string>& strings);

// Starts `program`, by default in a session of its own. Its descriptor i is `descriptors[i]`, or /dev/null where that
// is -1. One that `dies_with_us` is killed when the calling thread ends.
Result<pid_t> spawn(const std::string& program, const Command& command, const std::vector<int>& descriptors,
                    bool dies_with_us = false);

// Waits for a child to end, and returns its wait status.
int reap(pid_t pid);

// The wait status of a child that has ended, or none if it is still running.
std::optional<int> try_reap(pid_t pid);

// The children that spawn() did not start: orphans that fell to us, and those from before our own exec.
std::vector<pid_t> adopted_children();

}  // namespace testberth::platform
