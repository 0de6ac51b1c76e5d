#include "devices/back_ends/linux/gpu_nodes.h"

#include "platform/files.h"

namespace testberth::devices {

std::map<probe::PciAddress, std::int64_t> gpu_numa_nodes(const std::filesystem::path& root) {
  std::map<probe::PciAddress, std::int64_t> nodes;
  std::error_code ignored;
  for (const auto& card : std::filesystem::directory_iterator(root / "proc/driver/nvidia/gpus", ignored)) {
    const std::string status = platform::read_file(card.path() / "numa_status").value_or("");
    const std::int64_t node = number_after(status, "Node:").value_or(-1);
    if (node >= 0 && status.find("online") != std::string::npos)
      nodes[parse_pci(card.path().filename().string())] = node;
  }
  return nodes;
}

}  // namespace testberth::devices
