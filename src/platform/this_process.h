// What a process can learn of itself and its machine, and how it begins and ends.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/units.h"
#include "platform/environment.h"

namespace testberth::platform {

using ProcessId = std::int64_t;

// To be called first. Afterwards a closed pipe or a file size limit is an error of that write, not the process's end.
void prepare_process();

Environment own_environment();
ProcessId own_process_id();
std::string own_user_id();
Result<std::filesystem::path> own_program();

// Of the files that come with the program. It is found relative to that, so the whole can be moved.
inline Result<std::filesystem::path> own_library_folder() {
  return own_program().map([](const auto& program) { return program.parent_path().parent_path() / "lib/testberth"; });
}

// The numbers of the CPUs that this process may run on. Empty if the system does not tell.
std::vector<size_t> usable_cpus();

// Over the last minute.
std::optional<double> load_average();

// "Linux 6.1.0 x86_64".
std::string system_name();

// Changes whenever the machine restarts.
std::string boot_id();

// In a container, a driver's process ids are not ours.
bool is_in_pid_namespace(const std::filesystem::path& root = "/");

// Replaces this process by a command. It returns only if it cannot, with the reason.
std::error_code become(const std::vector<std::string>& command);

// Lets the signals that end a run end the process again, after an EventLoop has listened for them.
void die_of_signals_again();

// Ends the process as that signal would, with no core dump.
void die_of(int signal);

}  // namespace testberth::platform
