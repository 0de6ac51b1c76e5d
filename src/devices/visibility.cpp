// The part of DeviceList that reads and writes the variables with which CUDA, HIP and Level Zero choose devices.
#include <algorithm>
#include <set>

#include "base/text.h"
#include "devices/device_list.h"

namespace testberth::devices {
namespace {

struct Member {
  DeviceId device;
  std::string selector;
  std::string token;  // what the user's variable calls it
};
using Members = std::vector<Member>;

std::optional<size_t> member_named(std::string_view token, const Members& members) {
  if (const size_t digits = std::min(token.find_first_not_of("0123456789"), token.size()); digits > 0) {
    const auto index = static_cast<size_t>(parse_integer(token.substr(0, digits)).value_or(-1));
    return index < members.size() ? std::optional(index) : std::nullopt;
  }
  const auto is_meant = [&](const Member& member) {
    return token.size() > 4 && to_lower(member.selector).starts_with(to_lower(token));
  };
  if (std::ranges::count_if(members, is_meant) != 1) return std::nullopt;
  return std::ranges::find_if(members, is_meant) - members.begin();
}

bool is_named_by_index(const Member& member) {
  return parse_integer(member.token).has_value();
}

enum class Repeated { kHidesAll, kEndsList, kIsSkipped };

// A list ends at its first entry that names no device.
Members chosen_by(const Environment& environment, std::string_view variable, const Members& members,
                  Repeated repeated) {
  if (!environment.contains(variable)) return members;
  const std::string list = value_of(environment, variable);
  Members chosen;
  for (const std::string_view token : split(list, ',')) {
    const auto index = member_named(trim(token), members);
    if (!index) break;
    if (std::ranges::find(chosen, members[*index].device, &Member::device) == chosen.end()) {
      chosen.push_back(members[*index]);
      chosen.back().token = trim(token);
    } else if (repeated != Repeated::kIsSkipped) {
      return repeated == Repeated::kHidesAll ? Members() : chosen;
    }
  }
  return chosen;
}

// HIP's variables index what ROCr's has left.
Members chosen_for_hip(const Environment& environment, const Members& members, bool has_cuda) {
  Members lower = chosen_by(environment, "ROCR_VISIBLE_DEVICES", members, Repeated::kEndsList);
  for (const char* variable : {"HIP_VISIBLE_DEVICES", has_cuda ? "" : "CUDA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"}) {
    // Slurm may set them all to the same list, which taken in turn would leave nothing.
    const bool repeats = environment.contains("ROCR_VISIBLE_DEVICES") &&
                         value_of(environment, variable) == value_of(environment, "ROCR_VISIBLE_DEVICES");
    if (environment.contains(variable) && !repeats)
      return chosen_by(environment, variable, lower, Repeated::kIsSkipped);
  }
  return lower;
}

// Slurm's numbers are the node's. Where it has hidden the other cards already, they index nothing here.
Members chosen_by_slurm(const Environment& environment, const Members& members) {
  const char* variable = environment.contains("SLURM_STEP_GPUS") ? "SLURM_STEP_GPUS" : "SLURM_JOB_GPUS";
  const std::string list = value_of(environment, variable);
  if (!list.empty() && split(list, ',').size() >= members.size()) return members;
  return chosen_by(environment, variable, members, Repeated::kIsSkipped);
}

// A container may have NVIDIA's Vulkan driver and no NVML.
void adopt_for_cuda(Description& card) {
  if (card.family != Family::kNone || card.properties["vendor"] != "nvidia" || card.uuid == probe::Uuid{}) return;
  card.family = Family::kCuda;
  card.selector = format_uuid(card.uuid);
  card.ordinal = static_cast<int>(card.pci & 0xffffffU);
}

std::string first_numbers(size_t count) {
  std::string list;
  for (size_t i = 0; i < count; ++i) list = appended(list, ",", std::to_string(i));
  return list;
}

}  // namespace

std::vector<DeviceId> DeviceList::members_of(Family family) const {
  std::vector<DeviceId> members;
  for (DeviceId id = kHost + 1; id < entries_.size(); ++id) {
    if (entries_[id].merged.family == family && !devices_[id].is_software && devices_[id].is_listed)
      members.push_back(id);
  }
  std::ranges::stable_sort(members, {}, [this](DeviceId id) { return entries_[id].merged.ordinal; });
  return members;
}

// Much code reads CUDA_VISIBLE_DEVICES as numbers. A MIG instance has none, and MPS counts by its server's list.
bool DeviceList::can_go_by_index(const std::vector<DeviceId>& cards) const {
  return std::ranges::all_of(cards, [this](DeviceId id) {
    return entries_[id].by_back_end.contains(Gauge::kNvml) && entries_[id].merged.selector.starts_with("GPU-") &&
           devices_[id].property("mps").empty();
  });
}

void DeviceList::keep_to_grant(const Environment& environment, bool may_lack_a_card) {
  for (Entry& entry : entries_) adopt_for_cuda(entry.merged);
  for (const Family family : {Family::kCuda, Family::kHip, Family::kLevelZero, Family::kNone}) {
    Members members;
    for (const DeviceId id : members_of(family)) members.push_back({id, entries_[id].merged.selector});
    Members chosen;
    bool keeps_tokens = false;
    if (family == Family::kCuda) {
      chosen = chosen_by(environment, "CUDA_VISIBLE_DEVICES", members, Repeated::kHidesAll);
      keeps_tokens = true;
      goes_by_bus_order_ =
          !may_lack_a_card && !environment.contains("CUDA_VISIBLE_DEVICES") && can_go_by_index(members_of(family));
    } else if (family == Family::kHip) {
      chosen = chosen_for_hip(environment, members, !members_of(Family::kCuda).empty());
    } else if (family == Family::kLevelZero) {
      chosen = value_of(environment, "ZE_AFFINITY_MASK").empty()
                   ? members
                   : chosen_by(environment, "ZE_AFFINITY_MASK", members, Repeated::kIsSkipped);
      keeps_tokens = true;
      const std::string selector = value_of(environment, "ONEAPI_DEVICE_SELECTOR");
      if (selector.find_first_of("0123456789") != std::string::npos) left_alone_.insert(family);
    } else {
      chosen = chosen_by_slurm(environment, members);
    }
    if (may_lack_a_card && std::ranges::any_of(chosen, is_named_by_index)) left_alone_.insert(family);
    for (const Member& member : members) {
      const auto granted = std::ranges::find(chosen, member.device, &Member::device);
      devices_[member.device].is_granted &= granted != chosen.end();
      // The user's own index stays inside the grant even if it is not the card that we take it for.
      if (granted != chosen.end() && keeps_tokens && !granted->token.empty())
        entries_[member.device].merged.selector = granted->token;
    }
  }
}

void DeviceList::set_variables(Family family, const std::string& list, size_t count, bool is_mixed,
                               Environment& environment) const {
  if (family == Family::kCuda) {
    environment["CUDA_VISIBLE_DEVICES"] = list;
    if (goes_by_bus_order_) environment["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID";
  } else if (family == Family::kHip) {
    environment["ROCR_VISIBLE_DEVICES"] = list;
    environment["HIP_VISIBLE_DEVICES"] = environment["GPU_DEVICE_ORDINAL"] = first_numbers(count);
    if (!is_mixed) environment.erase("CUDA_VISIBLE_DEVICES");
  } else {
    if (value_of(environment, "ZE_AFFINITY_MASK").empty()) {
      environment["ZE_ENABLE_PCI_ID_DEVICE_ORDER"] = "1";
      environment.try_emplace("ZE_FLAT_DEVICE_HIERARCHY", "COMPOSITE");  // so that an index is a card and not a tile
    }
    environment["ZE_AFFINITY_MASK"] = list;
  }
}

void DeviceList::show_only(const std::vector<DeviceId>& given, Environment& environment) const {
  const bool is_mixed = !members_of(Family::kCuda).empty() && !members_of(Family::kHip).empty();
  for (const Family family : {Family::kCuda, Family::kHip, Family::kLevelZero}) {
    const std::vector<DeviceId> members = members_of(family);
    std::vector<DeviceId> shown;
    std::ranges::copy_if(given, std::back_inserter(shown),
                         [&](DeviceId id) { return entries_[id].merged.family == family; });
    const bool has_order = shown.size() > 1;  // its peaks are remembered by their places
    if (shown.empty())
      std::ranges::copy_if(members, std::back_inserter(shown), [&](DeviceId id) { return devices_[id].is_granted; });
    // HIP falls back on CUDA's variable, which is about the NVIDIA cards.
    const bool must_be_told = has_order || (family == Family::kHip && is_mixed);
    if (shown.empty() || (shown == members && !must_be_told) || left_alone_.contains(family)) continue;

    std::string list;
    for (const DeviceId id : shown) {
      const Description& card = entries_[id].merged;
      const bool is_numbered = card.selector.empty() || (family == Family::kCuda && goes_by_bus_order_);
      list = appended(list, ",", is_numbered ? std::to_string(card.ordinal) : card.selector);
    }
    set_variables(family, list, shown.size(), is_mixed, environment);
  }
}

}  // namespace testberth::devices
