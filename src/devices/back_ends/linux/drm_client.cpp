#include "devices/back_ends/linux/drm_client.h"

#include <algorithm>
#include <map>

#include "base/text.h"

namespace testberth::devices {
namespace {

Bytes fdinfo_size(std::string_view value) {
  const Bytes unit = value.ends_with("MiB") ? kMiB : value.ends_with("KiB") || value.ends_with("kB") ? kKiB : 1;
  return number_after(value, "").value_or(0) * unit;
}

// Empty if the key is no figure of memory.
std::string_view region_in(std::string_view key) {
  if (key.ends_with(" mem")) return key.substr(0, key.size() - 4);  // the oldest amdgpu
  for (const std::string_view prefix : {"drm-total-", "drm-resident-", "drm-memory-"}) {
    if (key.starts_with(prefix) && !key.starts_with("drm-total-cycles")) return key.substr(prefix.size());
  }
  return {};
}

}  // namespace

DrmClient parse_fdinfo(std::string_view text) {
  DrmClient client;
  // A region's figures overlap, and eviction lowers what is resident, so the largest counts.
  std::map<std::string_view, Bytes> regions;
  for (const std::string_view line : split(text, '\n')) {
    const std::string_view key = line.substr(0, line.find(':'));
    const std::string_view value = trim(line.substr(std::min(key.size() + 1, line.size())));
    if (key == "drm-pdev" || key == "pdev") client.card = parse_pci(value);
    if (key == "drm-client-id") client.id = parse_integer(value).value_or(-1);
    if (const std::string_view region = region_in(key); !region.empty())
      regions[region] = std::max(regions[region], fdinfo_size(value));
  }
  for (const auto& [region, bytes] : regions) {
    if (region.starts_with("vram") || region.starts_with("local")) client.local += bytes;
    if (region == "gtt" || region.starts_with("system")) client.system += bytes;
  }
  return client;
}

}  // namespace testberth::devices
