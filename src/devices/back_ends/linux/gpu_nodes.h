#pragma once

#include <filesystem>
#include <map>

#include "devices/description.h"

namespace testberth::devices {

// The NUMA nodes that are an NVIDIA card's memory, by that card. On a GH200 the kernel counts them as its own.
std::map<probe::PciAddress, std::int64_t> gpu_numa_nodes(const std::filesystem::path& root);

}  // namespace testberth::devices
