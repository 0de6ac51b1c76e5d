#include "schedule/resource_groups.h"

#include <algorithm>
#include <span>

namespace testberth::schedule {
namespace {

// `tries` bounds the search, which can take for ever on a large packing that just fails.
bool place_all(ResourceSpec& free, std::span<ResourceSlots* const> wanted, int& tries) {
  if (wanted.empty()) return true;
  ResourceSlots& first = *wanted.front();
  std::vector<ResourceSlots*> fitting;
  for (ResourceSlots& offer : free) {
    if (offer.type == first.type && offer.slots >= first.slots) fitting.push_back(&offer);
  }
  std::ranges::stable_sort(fitting, std::greater(), &ResourceSlots::slots);
  int failed_with = -1;  // an id with as many slots free would fail the same way
  for (ResourceSlots* offer : fitting) {
    if (offer->slots == failed_with || --tries < 0) continue;
    first.id = offer->id;
    offer->slots -= first.slots;
    if (place_all(free, wanted.subspan(1), tries)) return true;
    failed_with = offer->slots += first.slots;
  }
  return false;
}

}  // namespace

std::optional<std::vector<ResourceGroup>> assign_resources(ResourceSpec free, std::vector<ResourceGroup> groups) {
  std::vector<ResourceSlots*> wanted;
  for (ResourceGroup& group : groups) {
    for (ResourceSlots& requirement : group) wanted.push_back(&requirement);
  }
  std::ranges::stable_sort(wanted, std::greater(), &ResourceSlots::slots);
  int tries = 100'000;
  return place_all(free, wanted, tries) ? std::optional(std::move(groups)) : std::nullopt;
}

void move_resources(ResourceSpec& free, const std::vector<ResourceGroup>& assigned, int sign) {
  for (const ResourceGroup& group : assigned) {
    for (const ResourceSlots& given : group) {
      const auto is_it = [&](const ResourceSlots& offer) { return offer.type == given.type && offer.id == given.id; };
      std::ranges::find_if(free, is_it)->slots += sign * given.slots;
    }
  }
}

}  // namespace testberth::schedule
