#include "devices/inventory.h"

#include <algorithm>

#include "devices/back_ends/this_system.h"

namespace testberth::devices {
namespace {

// An API's driver need not be loaded if all that it adds is words about cards which another back end watches.
bool is_enough(const Listing& remembered, Gauge back_end, const DeviceList& list) {
  return std::ranges::all_of(remembered.devices, [&](const Description& described) {
    const auto known = list.find(back_end, described);
    return described.shares_host_memory || (known && (list.entry(*known).total_from || !described.tells_total));
  });
}

}  // namespace

DeviceDiscovery::DeviceDiscovery(HelperFiles files, Environment environment, const std::filesystem::path& cache_folder)
    : files_(std::move(files)), environment_(std::move(environment)), cache_(cache_folder, files_, environment_) {
  for (const Gauge back_end : back_ends_here()) {
    if (auto listing = is_probe(back_end) ? cache_.find(back_end) : std::nullopt) {
      remembered_[back_end] = std::move(*listing);
    } else {
      surveys_[back_end] = std::make_unique<DriverHelper>(back_end, files_, environment_);
    }
  }
}

Inventory DeviceDiscovery::finish(Device host) && {
  Inventory inventory{DeviceList(std::move(host))};
  bool may_lack_a_card = false;
  for (const Gauge back_end : back_ends_here()) {
    std::unique_ptr<DriverHelper>& survey = surveys_[back_end];
    const bool is_new = survey != nullptr;
    if (!is_new && !is_enough(remembered_[back_end], back_end, inventory.list))
      survey = std::make_unique<DriverHelper>(back_end, files_, environment_);
    const Result<Listing> listing = survey ? survey->listing() : remembered_[back_end];
    may_lack_a_card |= !is_probe(back_end) && (!listing || !listing->problems.empty());
    if (!listing) {
      inventory.problems.push_back(listing.error().message);
      continue;
    }
    if (is_new && is_probe(back_end) && listing->problems.empty()) cache_.keep(back_end, *listing);
    inventory.problems.insert(inventory.problems.end(), listing->problems.begin(), listing->problems.end());
    if (has_probe_here(back_end) && !listing->devices.empty()) inventory.probe_loaded[back_end] = listing->probe_loaded;
    inventory.sources.push_back({std::move(survey), inventory.list.add(back_end, listing->devices)});
  }
  std::erase_if(inventory.sources, [&](const Inventory::Source& source) {
    return !source.survey || std::ranges::none_of(source.devices, [&](DeviceId id) {
      const DeviceList::Entry& entry = inventory.list.entry(id);
      return entry.total_from == source.survey->back_end() || entry.processes_from == source.survey->back_end();
    });
  });
  inventory.list.keep_to_grant(environment_, may_lack_a_card);
  return inventory;
}

}  // namespace testberth::devices
