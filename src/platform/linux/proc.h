// The processes below one process, as /proc shows them.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace testberth::platform {

// The content of /proc/<pid>/<name>, or "" if the process is gone.
std::string proc_file(pid_t pid, const std::string& name);

// None if there is no such process or thread.
std::optional<pid_t> parent_of(pid_t pid);
std::vector<pid_t> threads_of(pid_t pid);

// Empty if /proc belongs to another PID namespace, where its numbers would name the wrong processes.
std::vector<pid_t> children_of(pid_t parent);
std::vector<pid_t> descendants_of(pid_t root);

}  // namespace testberth::platform
