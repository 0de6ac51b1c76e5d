// Starting testberth's own helpers. Tests are started by a shepherd instead: see process/.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "core/error.h"
#include "os/descriptor.h"

namespace testberth::os {

struct Channel {
  Descriptor ours;
  Descriptor theirs;
};

Result<Channel> make_socket_pair();
Result<Channel> make_pipe();  // we read, they write

// The null-terminated list that exec takes. It points into `strings`.
std::vector<char*> c_strings(const std::vector<std::string>& strings);

struct Command {
  std::vector<std::string> arguments;
  std::vector<std::string> environment;
  std::string directory;  // empty: ours
};

// Starts `program` in a session of its own. Its descriptor i is `descriptors[i]`, or /dev/null where that is -1.
Result<pid_t> spawn(const std::string& program, const Command& command, const std::vector<int>& descriptors);

// Waits for a child to end, and returns its wait status.
int reap(pid_t pid);

}  // namespace testberth::os
