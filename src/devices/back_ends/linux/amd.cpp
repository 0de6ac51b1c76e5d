#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "base/text.h"
#include "devices/back_ends/linux/drm_card.h"
#include "platform/files.h"
#include "platform/linux/proc.h"
#include "platform/this_process.h"

namespace testberth::devices {
namespace {

namespace fs = std::filesystem;

struct KfdNode {
  fs::path folder;
  std::string properties;
  std::int64_t id = 0;

  [[nodiscard]] std::int64_t number(const std::string& key) const {
    return number_after(properties, key + " ").value_or(0);
  }
  [[nodiscard]] std::string render_node() const { return fmt::format("renderD{}", number("drm_render_minor")); }
  [[nodiscard]] std::string_view unique_id() const { return value_after(properties, "unique_id ").value_or("0"); }
};

// As ROCm counts them: the GPUs that it may read and open.
std::vector<KfdNode> usable_nodes(const fs::path& root) {
  std::vector<KfdNode> nodes;
  std::error_code ignored;
  for (int number = 0;; ++number) {
    KfdNode node{root / "sys/class/kfd/kfd/topology/nodes" / std::to_string(number)};
    if (!fs::exists(node.folder, ignored)) return nodes;
    node.id = parse_integer(platform::read_file(node.folder / "gpu_id").value_or("")).value_or(0);
    node.properties = platform::read_file(node.folder / "properties").value_or("");
    if (node.id != 0 && access((root / "dev/dri" / node.render_node()).c_str(), R_OK | W_OK) == 0)
      nodes.push_back(std::move(node));
  }
}

Bytes vram_of(const KfdNode& node) {
  Bytes total = 0;
  for (int number = 0;; ++number) {
    const auto bank = platform::read_file(node.folder / "mem_banks" / std::to_string(number) / "properties");
    if (!bank) return total;
    const std::int64_t type = number_after(*bank, "heap_type ").value_or(0);
    if (type == 1 || type == 2) total += number_after(*bank, "size_in_bytes ").value_or(0);
  }
}

void describe_node(DrmCard& card, const std::vector<KfdNode>& nodes, const KfdNode& node) {
  Description& described = card.description;
  card.kfd_id = node.id;
  described.family = Family::kHip;
  described.ordinal = static_cast<int>(&node - nodes.data());
  // Partitions of one card share their id, so only their index tells them apart.
  std::uint64_t id = 0;
  std::from_chars(node.unique_id().begin(), node.unique_id().end(), id);
  if (id != 0 && std::ranges::count(nodes, node.unique_id(), &KfdNode::unique_id) == 1)
    described.selector = fmt::format("GPU-{:016x}", id);
  if (described.pci == 0)
    described.pci = probe::pci_address(static_cast<std::uint64_t>(node.number("domain")), 0, 0, 0) |
                    static_cast<std::uint64_t>(node.number("location_id"));
  if (const std::int64_t target = node.number("gfx_target_version"); target > 0) {
    described.properties["architecture"] =
        fmt::format("gfx{}{:x}{:x}", target / 10000, target / 100 % 100, target % 100);
  }
}

Result<Bytes> figure_in(const fs::path& file) {
  TRY_LET(text, platform::read_file(file));
  const auto bytes = parse_integer(text);
  if (!bytes || *bytes < 0) return fail("{} holds no number", file.string());
  return *bytes;
}

}  // namespace

Result<> describe_amd(DrmCard& card) {
  Description& described = card.description;
  const std::vector<KfdNode> nodes = usable_nodes(card.root);
  const auto node = std::ranges::find(nodes, card.render_node, &KfdNode::render_node);
  if (node != nodes.end()) describe_node(card, nodes, *node);
  const std::string product(trim(platform::read_file(card.folder / "product_name").value_or("")));
  if (!product.empty()) described.name = product;

  if (card.driver == "amdgpu_xcp" && node == nodes.end()) return {};
  const Result<Bytes> vram = figure_in(card.folder / "mem_info_vram_total");
  const Bytes in_banks = node == nodes.end() ? 0 : vram_of(*node);
  if (!vram && in_banks == 0) return tl::unexpected(vram.error());
  // A partition's banks are its share of the card, and sysfs counts the whole.
  const bool is_partition = in_banks > 0 && (vram.value_or(0) == 0 || in_banks <= *vram / 2);
  described.bytes = is_partition ? in_banks : *vram;
  described.tells_total = !is_partition;

  // An APU has a small carve-out and no memory chips of its own. Nearly all that it allocates is the host's.
  std::error_code ignored;
  const Bytes gtt = figure_in(card.folder / "mem_info_gtt_total").value_or(0);
  const bool has_cpu = node != nodes.end() && node->number("cpu_cores_count") > 0;
  // Where the carve-out is the smaller, ROCm's banks are the host's memory.
  if (has_cpu || (!is_partition && in_banks > described.bytes + described.bytes / 2) ||
      (!is_partition && described.bytes <= 2 * kGiB && gtt > described.bytes &&
       !fs::exists(card.folder / "mem_info_vram_vendor", ignored))) {
    described.bytes += gtt;
    described.shares_host_memory = true;
    described.tells_total = false;
  }
  return {};
}

Result<Bytes> amd_used(const DrmCard& card) {
  return figure_in(card.folder / "mem_info_vram_used");
}

Bytes kfd_used(const DrmCard& card, std::int64_t pid) {
  if (card.kfd_id == 0 || platform::is_in_pid_namespace(card.root)) return 0;  // its folders go by the host's ids
  return figure_in(card.root / fmt::format("sys/class/kfd/kfd/proc/{}/vram_{}", pid, card.kfd_id)).value_or(0);
}

}  // namespace testberth::devices
