// Intel's drivers tell a card's memory only through an ioctl, which is asked twice: for the size of its answer, and
// then for the answer.
#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>

#include "devices/back_ends/linux/drm_card.h"

namespace testberth::devices {
namespace {

constexpr unsigned long kI915Query = 0xC0106479;
constexpr unsigned long kXeQuery = 0xC0286440;

struct I915Item {
  std::uint64_t id = 4;  // the memory regions
  std::int32_t length = 0;
  std::uint32_t flags = 0;
  void* data = nullptr;
};

struct I915Query {
  std::uint32_t count = 1;
  std::uint32_t flags = 0;
  I915Item* items = nullptr;
};

struct XeQuery {
  std::uint64_t extensions = 0;
  std::uint32_t id = 1;  // the memory regions
  std::uint32_t size = 0;
  void* data = nullptr;
  std::array<std::uint64_t, 2> reserved{};
};

struct MemoryRegion {
  std::uint16_t kind;  // 1: the card's own
  std::uint16_t instance;
  std::uint32_t page_size;
  std::uint64_t size;
  std::uint64_t second;  // i915: what is free; xe: what is used
  std::array<std::uint64_t, 8> reserved;
};

struct LocalMemory {
  Bytes total = 0;
  Bytes used = 0;  // 0 without CAP_PERFMON
};

// The size of the answer, or 0.
size_t query_regions(const DrmCard& card, const Ioctl& ioctl, std::vector<char>& answer) {
  const std::filesystem::path node = card.root / "dev/dri" / card.render_node;
  if (card.driver == "xe") {
    XeQuery query{.size = static_cast<std::uint32_t>(answer.size()), .data = answer.data()};
    return ioctl(node, kXeQuery, &query) ? query.size : 0;
  }
  I915Item item{.length = static_cast<std::int32_t>(answer.size()), .data = answer.data()};
  I915Query query{.items = &item};
  return ioctl(node, kI915Query, &query) && item.length > 0 ? static_cast<size_t>(item.length) : 0;
}

Result<LocalMemory> local_memory(const DrmCard& card, const Ioctl& ioctl) {
  const bool is_xe = card.driver == "xe";
  const size_t header = is_xe ? 8 : 16;
  std::vector<char> answer;
  answer.resize(query_regions(card, ioctl, answer));
  if (answer.size() < header || query_regions(card, ioctl, answer) == 0) {
    return fail("/dev/dri/{} does not tell its memory", card.render_node);
  }
  std::uint32_t count = 0;
  std::memcpy(&count, answer.data(), sizeof count);
  LocalMemory memory;
  for (size_t i = 0; i < std::min<size_t>(count, (answer.size() - header) / sizeof(MemoryRegion)); ++i) {
    MemoryRegion region{};
    std::memcpy(&region, &answer[header + i * sizeof region], sizeof region);
    if (region.kind != 1) continue;
    memory.total += static_cast<Bytes>(region.size);
    memory.used += static_cast<Bytes>(is_xe ? region.second : region.size - std::min(region.second, region.size));
  }
  return memory;
}

}  // namespace

Result<> describe_intel(DrmCard& card, const Ioctl& ioctl) {
  TRY_LET(memory, local_memory(card, ioctl));
  card.description.family = Family::kLevelZero;
  card.description.bytes = memory.total;
  card.description.shares_host_memory = memory.total == 0;
  card.description.tells_total = memory.used > 0;
  return {};
}

Result<Bytes> intel_used(const DrmCard& card, const Ioctl& ioctl) {
  return local_memory(card, ioctl).map([](LocalMemory memory) { return memory.used; });
}

}  // namespace testberth::devices
