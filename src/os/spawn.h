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

// Starts `program` in a session of its own. Its descriptor i is `descriptors[i]`, or /dev/null where that is -1.
Result<pid_t> spawn(const std::string& program, const std::vector<std::string>& command,
                    const std::vector<std::string>& environment, const std::vector<int>& descriptors);

// Waits for a child to end, and returns its wait status.
int reap(pid_t pid);

struct Captured {
  bool succeeded = false;
  std::string output;
};

// Runs `command` to its end, and collects its standard output and error.
Result<Captured> run_and_capture(const std::vector<std::string>& command, const std::vector<std::string>& environment);

}  // namespace testberth::os
