#include "process/tree_sampler.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "os/process_tree.h"

namespace testberth::process {
namespace {

// OpenGL shows by its dispatchers and not by the vendors' libraries, one of which is NVIDIA's Vulkan driver too.
constexpr auto kUnprobedGpuLibraries =
    std::to_array<std::string_view>({"/libamdhip64.so", "/libhsa-runtime64.so", "/libze_loader.so", "/libGL.so",
                                     "/libGLX.so", "/libEGL.so", "/libOpenGL.so", "/libGLESv2.so"});

// How much of a process's resident memory is counted for others too. A sandbox may lack the kernel's own sum.
Bytes shared_by(pid_t pid) {
  std::string sizes = os::proc_file(pid, "smaps_rollup");
  if (sizes.empty()) sizes = os::proc_file(pid, "smaps");
  Bytes shared = 0;
  for (const std::string_view line : split(sizes, '\n')) {
    if (line.starts_with("Rss:")) shared += number_after(line, "Rss:").value_or(0);
    if (line.starts_with("Pss:")) shared -= number_after(line, "Pss:").value_or(0);
  }
  return shared * kKiB;
}

}  // namespace

// Opening the file costs several times as much as reading it, so it stays open unless descriptors may run short.
TreeSampler::Sizes TreeSampler::sizes_of(pid_t pid) {
  constexpr int kPlentyLeft = 256;
  static const Bytes kPageSize = sysconf(_SC_PAGESIZE);
  os::Descriptor& file = size_files_[pid];
  if (!file) file = os::Descriptor(open(fmt::format("/proc/{}/statm", pid).c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 128> statm{};
  const ssize_t length = pread(file.get(), statm.data(), statm.size() - 1, 0);
  if (length <= 0 || file.get() >= kPlentyLeft) size_files_.erase(pid);
  const auto fields = split(statm.data(), ' ');
  if (fields.size() < 2) return {};
  return {parse_integer(fields[0]).value_or(0) * kPageSize, parse_integer(fields[1]).value_or(0) * kPageSize};
}

Bytes TreeSampler::sample(Seconds age) {
  // Listing and reading maps cost far more than reading sizes, so a test that has settled gets less of them.
  if (age >= next_listing_) {
    processes_ = os::descendants_of(root_);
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
  if (age >= next_library_check_ && std::exchange(mapped_then_, mapped) != mapped) {
    look_for_gpu_libraries();
    next_library_check_ = age + std::min(age / 2, 2.0);
  }
  if (total - largest < 32 * kMiB) return total;
  return std::max(largest, total - shared_twice(age, total));
}

// Forked processes share most of their pages. Counting those takes 15 ms for each GiB, so it is done again only when
// the tree has changed, or after a time that grows with its size.
Bytes TreeSampler::shared_twice(Seconds age, Bytes resident) {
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

void TreeSampler::look_for_gpu_libraries() {
  if (loaded_.unprobed) return;
  for (const pid_t pid : processes_) {
    const std::string maps = os::proc_file(pid, "maps");
    const auto is_mapped = [&](std::string_view library) { return maps.find(library) != std::string::npos; };
    for (const ProbedApi& api : kProbedApis) {
      if (is_mapped(api.library)) loaded_.probed.insert(api.gauge);
    }
    loaded_.unprobed |= is_mapped(api_of(Gauge::kCuda).library) && !is_mapped("/libtestberth_cuda");
    loaded_.unprobed |= std::ranges::any_of(kUnprobedGpuLibraries, is_mapped);
  }
}

std::vector<std::string> TreeSampler::names() const {
  std::vector<std::string> names;
  for (const pid_t pid : os::descendants_of(root_)) {
    if (const std::string name = os::proc_file(pid, "comm"); !name.empty()) names.emplace_back(trim(name));
  }
  return names;
}

}  // namespace testberth::process
