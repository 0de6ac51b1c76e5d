// Starting testberth's own helpers. Tests are started by a shepherd instead: see process/.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "os/descriptor.h"

namespace testberth::os {

struct Channel {
  Descriptor ours;
  Descriptor theirs;
};

Result<Channel> make_socket_pair();
Result<Channel> make_pipe();      // we read, they write
Result<Channel> make_terminal();  // likewise; it passes bytes on unchanged

// As a shell does. None if there is no such file.
std::optional<std::string> find_program(const std::string& name, std::string_view search_path);

// The null-terminated list that exec takes. It points into `strings`.
std::vector<char*> c_strings(const std::vector<std::string>& strings);

struct Command {
  std::vector<std::string> arguments;
  std::vector<std::string> environment;
  std::string directory;            // empty: ours
  bool stays_in_our_group = false;  // and keeps our terminal, and the signals that we were started ignoring
};

// Starts `program`, by default in a session of its own. Its descriptor i is `descriptors[i]`, or /dev/null where that
// is -1.
Result<pid_t> spawn(const std::string& program, const Command& command, const std::vector<int>& descriptors);

// Waits for a child to end, and returns its wait status.
int reap(pid_t pid);

// Likewise, but none if it is still running.
std::optional<int> try_reap(pid_t pid);

// The children that spawn() did not start: orphans that fell to us, and those from before our own exec.
std::vector<pid_t> adopted_children();

}  // namespace testberth::os
