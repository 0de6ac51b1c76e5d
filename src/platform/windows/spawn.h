#pragma once

#include <vector>

#include "base/error.h"
#include "platform/command.h"
#include "platform/windows/win32.h"

namespace testberth::platform {

struct Child {
  DWORD id = 0;
  Descriptor process;
  Descriptor thread;
};

struct SpawnOptions {
  HANDLE input = nullptr;  // NUL for each that is null
  HANDLE output = nullptr;
  HANDLE errors = nullptr;
  std::vector<HANDLE> jobs;  // the outermost first; it is in them from its first moment
  bool is_suspended = false;
};

// The first argument is the program's path. It inherits no handle but its streams.
tl::expected<Child, std::error_code> spawn(const Command& command, SpawnOptions options);

// The same for a helper, which is looked for on our PATH.
Result<Child> spawn_helper(Command command, SpawnOptions options);

// For a command whose processes we may kill. A PDB server that it shared would die too, and fail others with C1090.
Command with_own_pdb_server(Command command);

DWORD exit_code_of(const Child& child);

}  // namespace testberth::platform
