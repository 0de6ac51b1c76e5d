#include "platform/linux/proc.h"

#include <unistd.h>

#include <filesystem>

#include "base/text.h"
#include "platform/files.h"

namespace testberth::platform {
namespace {

namespace fs = std::filesystem;

std::vector<pid_t> numbered_entries(const std::string& folder) {
  std::vector<pid_t> numbers;
  for (const std::string& name : entry_names(folder)) {
    if (const auto number = parse_integer(name)) numbers.push_back(static_cast<pid_t>(*number));
  }
  return numbers;
}

// Each thread lists the children that it started.
std::vector<pid_t> listed_children(pid_t parent) {
  std::vector<pid_t> children;
  for (const pid_t thread : threads_of(parent)) {
    const std::string list = proc_file(parent, fmt::format("task/{}/children", thread));
    for (const std::string_view word : split(list, ' ')) {
      if (const auto child = parse_integer(word)) children.push_back(static_cast<pid_t>(*child));
    }
  }
  return children;
}

// For a kernel built without CONFIG_PROC_CHILDREN.
std::vector<pid_t> scanned_children(pid_t parent) {
  std::vector<pid_t> children = numbered_entries("/proc");
  std::erase_if(children, [parent](pid_t pid) { return parent_of(pid) != parent; });
  return children;
}

}  // namespace

std::string proc_file(pid_t pid, const std::string& name) {
  return read_file(fmt::format("/proc/{}/{}", pid, name)).value_or("");
}

std::optional<pid_t> parent_of(pid_t pid) {
  const auto parent = number_after(proc_file(pid, "status"), "PPid:");
  return parent ? std::optional(static_cast<pid_t>(*parent)) : std::nullopt;
}

std::vector<pid_t> threads_of(pid_t pid) {
  return numbered_entries(fmt::format("/proc/{}/task", pid));
}

std::vector<pid_t> children_of(pid_t parent) {
  static const bool kIsOurs = [] {
    std::error_code ignored;
    return fs::read_symlink("/proc/self", ignored) == std::to_string(getpid());
  }();
  static const bool kListsChildren = access(fmt::format("/proc/self/task/{}/children", getpid()).c_str(), R_OK) == 0;
  if (!kIsOurs) return {};
  return kListsChildren ? listed_children(parent) : scanned_children(parent);
}

std::vector<pid_t> descendants_of(pid_t root) {
  std::vector<pid_t> found = children_of(root);
  for (size_t i = 0; i < found.size(); ++i) {
    const std::vector<pid_t> children = children_of(found[i]);
    found.insert(found.end(), children.begin(), children.end());
  }
  return found;
}

}  // namespace testberth::platform
