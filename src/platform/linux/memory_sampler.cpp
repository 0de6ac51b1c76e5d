#include "platform/linux/memory_sampler.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "platform/linux/proc.h"
#include "platform/sampling.h"

namespace testberth::platform {
namespace {

// How much of a process's resident memory is counted for others too. A sandbox may lack the kernel's own sum.
Bytes shared_by(pid_t pid) {
  std::string sizes = proc_file(pid, "smaps_rollup");
  if (sizes.empty()) sizes = proc_file(pid, "smaps");
  Bytes shared = 0;
  for (const std::string_view line : split(sizes, '\n')) {
    if (line.starts_with("Rss:")) shared += number_after(line, "Rss:").value_or(0);
    if (line.starts_with("Pss:")) shared -= number_after(line, "Pss:").value_or(0);
  }
  return shared * kKiB;
}

}  // namespace

// Opening the file costs several times as much as reading it, so it stays open unless descriptors may run short.
MemorySampler::Sizes MemorySampler::sizes_of(pid_t pid) {
  constexpr int kPlentyLeft = 256;
  static const Bytes kPageSize = sysconf(_SC_PAGESIZE);
  Descriptor& file = size_files_[pid];
  if (!file) file = Descriptor(open(fmt::format("/proc/{}/statm", pid).c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 128> statm{};
  const ssize_t length = pread(file.get(), statm.data(), statm.size() - 1, 0);
  if (length <= 0 || file.get() >= kPlentyLeft) size_files_.erase(pid);
  const auto fields = split(statm.data(), ' ');
  if (fields.size() < 2) return {};
  return {parse_integer(fields[0]).value_or(0) * kPageSize, parse_integer(fields[1]).value_or(0) * kPageSize};
}

MemoryUse MemorySampler::sample(Seconds age, bool wants_loaded_files) {
  // Listing and reading maps cost far more than reading sizes, so a test that has settled gets less of them.
  if (age >= next_listing_) {
    processes_ = descendants_of(root_);
    std::erase_if(size_files_, [this](const auto& file) { return std::ranges::count(processes_, file.first) == 0; });
    next_listing_ = age + std::min(age / 3, 1.0);
  }
  Bytes mapped = 0;
  Bytes total = 0;
  Bytes largest = 0;
  const size_t ended = std::erase_if(processes_, [&](pid_t pid) {
    const Sizes sizes = sizes_of(pid);
    mapped += sizes.mapped;
    total += sizes.resident;
    largest = std::max(largest, sizes.resident);
    return sizes.resident == 0;
  });
  if (ended > 0) next_listing_ = 0;  // a script has gone on to its next command
  MemoryUse use;
  if (wants_loaded_files && age >= next_maps_check_ && std::exchange(mapped_then_, mapped) != mapped) {
    for (const pid_t pid : processes_) use.loaded_files.push_back(proc_file(pid, "maps"));
    next_maps_check_ = next_library_check(age);
  }
  use.resident = total - largest < 32 * kMiB ? total : std::max(largest, total - shared_twice(age, total));
  return use;
}

// Forked processes share most of their pages. Counting those takes 15 ms for each GiB, so it is done again only when
// the tree has changed, or after a time that grows with its size.
Bytes MemorySampler::shared_twice(Seconds age, Bytes resident) {
  const bool changed = processes_.size() != processes_then_ || std::abs(resident - resident_then_) > resident / 8;
  if (!changed && age < next_share_check_) return shared_twice_;
  shared_twice_ = 0;
  for (const pid_t pid : processes_) shared_twice_ += shared_by(pid);
  // A process that ends meanwhile hands its shares to those not yet read, which would count them again.
  if (std::ranges::any_of(processes_, [this](pid_t pid) { return sizes_of(pid).resident == 0; })) {
    processes_then_ = 0;
    return resident;
  }
  resident_then_ = resident;
  processes_then_ = processes_.size();
  next_share_check_ = age + 0.25 + static_cast<double>(resident) / kGiB;
  return shared_twice_;
}

std::vector<std::string> MemorySampler::names() const {
  std::vector<std::string> names;
  for (const pid_t pid : descendants_of(root_)) {
    if (const std::string name = proc_file(pid, "comm"); !name.empty()) names.emplace_back(trim(name));
  }
  return names;
}

}  // namespace testberth::platform
