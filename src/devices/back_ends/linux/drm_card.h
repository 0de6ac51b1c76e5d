// One card under /sys/class/drm, and what each vendor's driver tells of it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "devices/back_ends.h"

namespace testberth::devices {

struct DrmCard {
  std::filesystem::path root;
  std::filesystem::path folder;  // its `device` folder
  std::string driver;
  std::string render_node;  // "renderD128"
  Description description;
  std::int64_t kfd_id = 0;  // 0: ROCm does not know it
};

// These fill in the description. The error names the file.
Result<> describe_amd(DrmCard& card);
Result<> describe_intel(DrmCard& card, const Ioctl& ioctl);

// What all processes use of it.
Result<Bytes> amd_used(const DrmCard& card);
Result<Bytes> intel_used(const DrmCard& card, const Ioctl& ioctl);

// What ROCm counts for one process, by the host's id for it.
Bytes kfd_used(const DrmCard& card, std::int64_t pid);

}  // namespace testberth::devices
