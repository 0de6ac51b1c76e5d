#include "devices/back_ends/linux/proc_memory.h"

#include <sys/stat.h>

#include <algorithm>

#include "base/text.h"
#include "devices/back_ends/linux/gpu_nodes.h"
#include "devices/back_ends/this_system.h"
#include "platform/files.h"

namespace testberth::devices {
namespace {

namespace fs = std::filesystem;

std::string text_of(const fs::path& file) {
  return platform::read_file(file).value_or("");
}

bool lists_memory(std::string_view comma_separated) {
  const auto names = split(comma_separated, ',');
  return std::ranges::find(names, "memory") != names.end();
}

struct Membership {
  std::string group;
  bool is_v2 = false;
};

// A line is "<id>:<controllers>:<group>". On a hybrid system the memory controller is v1's.
std::optional<Membership> membership(const fs::path& proc) {
  std::optional<Membership> found;
  const std::string text = text_of(proc / "self/cgroup");
  for (std::string_view line : split(text, '\n')) {
    line.remove_prefix(line.find(':') + 1);
    const std::string_view controllers = line.substr(0, line.find(':'));
    const std::string group(line.substr(line.find(':') + 1));
    if (lists_memory(controllers)) return Membership{group, false};
    if (controllers.empty()) found = {group, true};
  }
  return found;
}

// The folders of our cgroup and of those above it, as far up as they are mounted; ours first.
std::vector<fs::path> group_folders(const fs::path& root, const Membership& member) {
  const std::string text = text_of(root / "proc/self/mountinfo");
  for (const std::string_view line : split(text, '\n')) {
    const auto fields = split(line, ' ');
    const auto separator = std::ranges::find(fields, "-");
    if (separator - fields.begin() < 5 || fields.end() - separator < 4) continue;
    if (member.is_v2 ? separator[1] != "cgroup2" : separator[1] != "cgroup" || !lists_memory(separator[3])) continue;
    std::vector<fs::path> folders{root / fs::path(fields[4]).relative_path()};
    const fs::path below = fs::path(member.group).lexically_relative(fields[3]);
    for (const fs::path& name : below) {
      if (name == "." || name == "..") break;
      folders.insert(folders.begin(), folders.front() / name);
    }
    return folders;
  }
  return {};
}

std::optional<Bytes> limit_of(const fs::path& folder, bool is_v2) {
  if (!is_v2) return number_after(text_of(folder / "memory.stat"), "hierarchical_memory_limit ");
  const auto hard = parse_integer(text_of(folder / "memory.max"));
  const auto throttling = parse_integer(text_of(folder / "memory.high"));
  return hard && throttling ? std::min(hard, throttling) : std::max(hard, throttling);
}

std::optional<Bytes> use_of(const fs::path& folder, bool is_v2) {
  const auto charged = parse_integer(text_of(folder / (is_v2 ? "memory.current" : "memory.usage_in_bytes")));
  if (!charged) return std::nullopt;
  const std::string stat = text_of(folder / "memory.stat");
  const std::string prefix = is_v2 ? "" : "total_";
  const auto figure = [&](const char* name) { return number_after(stat, prefix + name).value_or(0); };
  return *charged - figure("inactive_file ") - figure("active_file ") - figure("slab_reclaimable ");
}

}  // namespace

ProcMemory::ProcMemory(const fs::path& root) : proc_(root / "proc") {
  for (const auto& [card, node] : gpu_numa_nodes(root))
    gpu_nodes_.push_back(root / fmt::format("sys/devices/system/node/node{}/meminfo", node));
  const auto total_kib = number_after(text_of(proc_ / "meminfo"), "MemTotal:");
  const Bytes machine = total_kib ? *total_kib * kKiB - on_gpu_nodes("MemTotal:") : installed_memory();
  describe("host", machine);

  const auto member = membership(proc_);
  is_v2_ = member && member->is_v2;
  for (const fs::path& folder : member ? group_folders(root, *member) : std::vector<fs::path>()) {
    if (own_group_.empty()) own_group_ = folder;
    const auto limit = limit_of(folder, is_v2_);
    if (!limit || *limit >= machine) continue;
    limited_.push_back({folder, *limit});
    if (*limit > device().bytes) continue;
    // Every container sees its own cgroup under the same path, so the inode tells them apart.
    struct stat status {};
    stat(folder.c_str(), &status);
    describe(fmt::format("host-cgroup-{}", status.st_ino), *limit);
  }
}

// A node's lines read "Node 1 MemTotal: 99614720 kB".
Bytes ProcMemory::on_gpu_nodes(const char* figure) const {
  Bytes sum = 0;
  for (const fs::path& file : gpu_nodes_) {
    const std::string text = text_of(file);
    sum += number_after(text.substr(std::min(text.find(figure), text.size())), figure).value_or(0) * kKiB;
  }
  return sum;
}

std::optional<Bytes> ProcMemory::used() const {
  const auto available_kib = number_after(text_of(proc_ / "meminfo"), "MemAvailable:");
  if (!available_kib) return std::nullopt;
  Bytes available = *available_kib * kKiB - on_gpu_nodes("MemFree:");
  for (const LimitedGroup& group : limited_) {
    available = std::min(available, group.limit - use_of(group.folder, is_v2_).value_or(0));
  }
  return std::clamp<Bytes>(device().bytes - available, 0, device().bytes);
}

std::int64_t ProcMemory::oom_kills() const {
  std::optional<std::int64_t> count;
  if (!own_group_.empty()) {
    count = number_after(text_of(own_group_ / (is_v2_ ? "memory.events" : "memory.oom_control")), "oom_kill ");
  }
  return count ? *count : number_after(text_of(proc_ / "vmstat"), "oom_kill ").value_or(0);
}

std::unique_ptr<HostMemory> open_host_memory() {
  return std::make_unique<ProcMemory>("/");
}

}  // namespace testberth::devices
