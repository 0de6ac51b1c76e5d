#include "devices/device_list.h"

#include <algorithm>

#include "base/text.h"

namespace testberth::devices {
namespace {

bool has_uuid(const Description& described) {
  return described.uuid != probe::Uuid{};
}

// Tests size themselves by the device, and one model is sold in several sizes. The size is rounded, since a driver's
// update moves it a little.
std::string kind_of(const Device& device) {
  if (device.shares_host_memory) return device.name;
  const Bytes step = device.capacity() >= 2 * kGiB ? kGiB : 128 * kMiB;
  return fmt::format("{}, {}", device.name, format_size((device.capacity() + step / 2) / step * step));
}

std::string driver_of(const Description& described) {
  const auto driver = described.properties.find("driver");
  return driver == described.properties.end() ? "" : driver->second;
}

void merge(Description& into, const Description& from) {
  if (into.name.empty()) into.name = from.name;
  if (!has_uuid(into)) into.uuid = from.uuid;
  if (into.pci == 0) into.pci = from.pci;
  if (into.bytes == 0) into.bytes = from.bytes;
  into.shares_host_memory |= from.shares_host_memory;
  into.properties.insert(from.properties.begin(), from.properties.end());
}

}  // namespace

DeviceList::DeviceList(Device host) : devices_{std::move(host)}, entries_(1) {}

std::optional<DeviceId> DeviceList::find(Gauge back_end, const Description& described) const {
  const auto is_described_already = [&](const Entry& known) {
    return std::ranges::any_of(known.by_back_end, [&](const auto& one) {
      const bool is_second_driver =
          described.pci != 0 && described.pci == one.second.pci && driver_of(described) != driver_of(one.second);
      return one.first == back_end && !is_second_driver;
    });
  };
  const auto first_that = [&](auto is_same) -> std::optional<DeviceId> {
    for (DeviceId id = kHost + 1; id < entries_.size(); ++id) {
      const Entry& known = entries_[id];
      if (!known.merged.is_software && !is_described_already(known) && is_same(known.merged)) return id;
    }
    return std::nullopt;
  };
  if (described.is_software) return std::nullopt;
  if (const auto id =
          first_that([&](const Description& known) { return has_uuid(known) && known.uuid == described.uuid; }))
    return id;
  if (described.pci != 0) return first_that([&](const Description& known) { return known.pci == described.pci; });
  // An old driver gives neither, and a Tegra has no bus.
  return first_that([&](const Description& known) {
    return known.name == described.name && !(has_uuid(known) && has_uuid(described));
  });
}

std::optional<DeviceId> DeviceList::find(const probe::DeviceFacts& facts) const {
  const Description wanted = description_of(facts);

  std::optional<DeviceId> first;
  for (DeviceId id = kHost + 1; id < entries_.size(); ++id) {
    for (const auto& [back_end, listed] : entries_[id].by_back_end) {
      if (back_end != gauge_of(facts.api) || listed.name != wanted.name) continue;
      if (has_uuid(wanted) && has_uuid(listed) && listed.uuid != wanted.uuid) continue;
      if (wanted.pci != 0 && listed.pci != 0 && listed.pci != wanted.pci) continue;
      if (listed.ordinal == static_cast<int>(facts.twin)) return id;
      first = first.value_or(id);
    }
  }
  return first ? first : find(gauge_of(facts.api), wanted);
}

std::vector<DeviceId> DeviceList::add(Gauge back_end, const std::vector<Description>& listed) {
  std::vector<DeviceId> ids;
  std::map<std::string, int> twins;
  for (Description described : listed) {
    const DeviceId id = ids.emplace_back(find(back_end, described).value_or(entries_.size()));
    if (id == entries_.size()) {
      entries_.push_back({described});
      devices_.emplace_back();
    }
    Entry& entry = entries_[id];
    merge(entry.merged, described);
    if (described.tells_total && !entry.total_from) entry.total_from = back_end;
    if (described.tells_processes) entry.processes_from = back_end;
    if (entry.merged.shares_host_memory) entry.total_from.reset();
    described.ordinal = twins[described.name]++;
    entry.by_back_end.emplace(back_end, std::move(described));
    devices_[id] = device_of(entry, id);
  }
  return ids;
}

DeviceId DeviceList::add(const probe::DeviceFacts& facts) {
  Description described = description_of(facts);
  described.tells_total = false;
  const DeviceId id = add(gauge_of(facts.api), {described}).front();
  devices_[id].is_listed = false;
  return id;
}

Device DeviceList::device_of(const Entry& entry, DeviceId id) const {
  const Description& merged = entry.merged;
  Device device{.id = merged.id,
                .name = merged.name,
                .bytes = merged.bytes > 0 ? merged.bytes : devices_[kHost].bytes,
                .headroom = entry.total_from ? 0 : merged.bytes / 64,
                .shares_host_memory = merged.shares_host_memory,
                .is_software = merged.is_software,
                .is_granted = !merged.is_prohibited,
                .process_slots = merged.process_slots,
                .properties = merged.properties};
  if (device.name.empty()) device.name = fmt::format("{} {}", device.property("vendor"), device.property("model"));
  if (merged.pci != 0) device.properties["pci"] = format_pci(merged.pci);
  for (const auto& [back_end, described] : entry.by_back_end) {
    device.properties["measured-by"] = appended(device.property("measured-by"), ", ",
                                                fmt::format("{} ({})", name_of(back_end),
                                                            has_probe_here(back_end) ? "counted and held"
                                                            : is_probe(back_end)     ? "only listed"
                                                                                     : "sampled"));
  }
  if (entry.total_from) device.properties["total-from"] = name_of(*entry.total_from);
  // Every run must come to the same id, whichever APIs it can load.
  const bool goes_by_uuid = has_uuid(merged) && (merged.pci == 0 || device.property("vendor") == "nvidia");
  if (device.id.empty())
    device.id = goes_by_uuid      ? format_uuid(merged.uuid)
                : merged.pci != 0 ? "pci-" + format_pci(merged.pci)
                                  : device.name;
  const auto is_taken = [&](const Device& other) { return other.id == device.id && &other != &devices_[id]; };
  while (std::ranges::any_of(devices_, is_taken)) device.id += "+";
  device.kind = kind_of(device);
  return device;
}

void DeviceList::keep_to(const std::vector<std::string>& ids) {
  const auto is_named = [&](const Device& device) { return std::ranges::find(ids, device.id) != ids.end(); };
  if (std::ranges::none_of(devices_, [&](const Device& device) { return is_named(device) && !device.is_software; }))
    return;
  for (DeviceId id = kHost + 1; id < devices_.size(); ++id)
    devices_[id].is_granted &= devices_[id].is_software || is_named(devices_[id]);
}

void DeviceList::note_cuda_probe() {
  for (const DeviceId id : members_of(Family::kCuda)) {
    auto& properties = devices_[id].properties;
    properties[kCudaProbeProperty] = "on";
    properties["measured-by"] = appended(properties["measured-by"], ", ", "cuda (counted and held)");
  }
}

void DeviceList::enforce(SizeSpec limit) {
  for (DeviceId id = kHost + 1; id < devices_.size(); ++id) {
    Device& device = devices_[id];
    if (limit.of(device.bytes) >= device.bytes) continue;
    device.enforced = limit.of(device.bytes);
    device.kind = kind_of(device);
  }
}

}  // namespace testberth::devices
