#include "devices/device_list.h"

#include <cstring>

namespace testberth::devices {
namespace {

std::string name_in(const probe::DeviceFacts& facts) {
  return {facts.name.data(), strnlen(facts.name.data(), facts.name.size())};
}

bool has_uuid(const probe::DeviceFacts& facts) {
  return facts.uuid != decltype(facts.uuid){};
}

// Written as nvidia-smi writes it.
std::string id_of(const probe::DeviceFacts& facts) {
  if (!has_uuid(facts)) return name_in(facts);
  std::string id = "GPU";
  for (size_t i = 0; i < facts.uuid.size(); ++i) {
    const bool starts_group = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
    id += fmt::format("{}{:02x}", starts_group ? "-" : "", facts.uuid[i]);
  }
  return id;
}

// Tests size themselves by the device, and one model is sold in several sizes. The size is rounded, since a driver's
// update moves it a little.
std::string kind_of(const probe::DeviceFacts& facts) {
  if (facts.shares_host_memory) return name_in(facts);
  const Bytes step = facts.bytes >= 2 * kGiB ? kGiB : 128 * kMiB;
  return fmt::format("{}, {}", name_in(facts), format_size((facts.bytes + step / 2) / step * step));
}

}  // namespace

DeviceList::DeviceList(Device host) : devices_{std::move(host)}, facts_(1) {}

std::optional<DeviceId> DeviceList::find(const probe::DeviceFacts& facts) const {
  for (DeviceId id = kHost + 1; id < facts_.size(); ++id) {
    const probe::DeviceFacts& known = facts_[id];
    const bool may_be_same = known.uuid == facts.uuid || !has_uuid(known) || !has_uuid(facts);
    if (may_be_same && name_in(known) == name_in(facts)) return id;
  }
  return std::nullopt;
}

DeviceId DeviceList::add(const probe::DeviceFacts& facts, bool is_watched) {
  facts_.push_back(facts);
  devices_.push_back({.id = id_of(facts),
                      .name = name_in(facts),
                      .kind = kind_of(facts),
                      .bytes = facts.bytes,
                      .headroom = is_watched ? 0 : facts.bytes / 64,
                      .shares_host_memory = facts.shares_host_memory});
  return devices_.size() - 1;
}

}  // namespace testberth::devices
