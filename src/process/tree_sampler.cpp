#include "process/tree_sampler.h"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "core/text.h"
#include "process/tree.h"

namespace testberth::process {
namespace {

constexpr auto kUnprobedGpuLibraries = std::to_array<std::string_view>(
    {"/libcuda.so", "/libamdhip64.so", "/libhsa-runtime64.so", "/libze_loader.so", "/libGLX_", "/libEGL_"});

Bytes resident_bytes(pid_t pid) {
  static const Bytes kPageSize = sysconf(_SC_PAGESIZE);
  const std::string statm = proc_file(pid, "statm");
  const auto fields = split(statm, ' ');
  return fields.size() < 2 ? 0 : parse_integer(fields[1]).value_or(0) * kPageSize;
}

}  // namespace

Bytes TreeSampler::sample(Seconds age) {
  // Listing and reading maps cost ten times as much as reading sizes, so a test that has settled gets less of them.
  if (age >= next_listing_) {
    processes_ = descendants_of(root_);
    next_listing_ = age + std::min(age / 20, 0.25);
  }
  if (age >= next_library_check_) {
    look_for_gpu_libraries();
    next_library_check_ = age + std::min(age / 2, 2.0);
  }
  Bytes total = 0;
  Bytes largest = 0;
  std::erase_if(processes_, [&](pid_t pid) {
    const Bytes resident = resident_bytes(pid);
    total += resident;
    largest = std::max(largest, resident);
    return resident == 0;
  });
  if (total - largest < 32 * kMiB) return total;
  return std::max(largest, total - shared_twice(age, total));
}

// Forked processes share most of their pages. Counting those takes 15 ms for each GiB, so it is done again only when
// the tree has changed, or after a time that grows with its size.
Bytes TreeSampler::shared_twice(Seconds age, Bytes resident) {
  const bool changed = processes_.size() != processes_then_ || std::abs(resident - resident_then_) > resident / 8;
  if (!changed && age < next_share_check_) return shared_twice_;
  shared_twice_ = 0;
  for (const pid_t pid : processes_) {
    const std::string rollup = proc_file(pid, "smaps_rollup");
    shared_twice_ += (number_after(rollup, "Rss:").value_or(0) - number_after(rollup, "Pss:").value_or(0)) * kKiB;
  }
  // A process that ends meanwhile hands its shares to those not yet read, which would count them again.
  if (std::ranges::any_of(processes_, [](pid_t pid) { return resident_bytes(pid) == 0; })) {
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
    const std::string maps = proc_file(pid, "maps");
    const auto is_mapped = [&](std::string_view library) { return maps.find(library) != std::string::npos; };
    loaded_.vulkan |= is_mapped("/libvulkan");
    loaded_.opencl |= is_mapped("/libOpenCL.so");
    loaded_.unprobed |= std::ranges::any_of(kUnprobedGpuLibraries, is_mapped);
  }
}

std::vector<std::string> TreeSampler::names() const {
  std::vector<std::string> names;
  for (const pid_t pid : descendants_of(root_)) {
    if (const std::string name = proc_file(pid, "comm"); !name.empty()) names.emplace_back(trim(name));
  }
  return names;
}

}  // namespace testberth::process
