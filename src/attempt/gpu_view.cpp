#include "attempt/gpu_view.h"

#include <algorithm>
#include <map>

#include "attempt/frameworks.h"

namespace testberth::attempt {

GpuView::GpuView(const devices::DeviceList& list, const Test& test, const Start& start)
    : list_(list),
      test_(test),
      given_(start.gpus),
      sees_all_(start.sees_all),
      offered_(start.offered),
      room_(start.room) {}

void GpuView::set_variables(Environment& environment) const {
  if (!sees_all_) list_.show_only(given_, environment);
  if (offered_ > 0) tell_size(environment, test_, offered_, list_.all()[given_.front()].bytes);
  let_frameworks_grow(environment);
}

probe::Answer GpuView::greeting() const {
  probe::Answer answer;
  std::map<Gauge, int> counts;
  for (DeviceId id = kHost + 1; id < list_.all().size(); ++id) {
    const Device& device = list_.all()[id];
    answer.placement.enforced = std::max(answer.placement.enforced, device.enforced);
    answer.changes_view |= device.enforced > 0 || !device.is_granted;
    for (const auto& [back_end, described] : list_.entry(id).by_back_end) answer.changes_view |= ++counts[back_end] > 1;
  }
  return answer;
}

probe::Placement GpuView::placement_of(std::optional<DeviceId> device) const {
  using probe::Standing;
  if (!device) return {};
  const Device& described = list_.all()[*device];
  probe::Placement placement{.enforced = described.enforced};
  const auto given = std::ranges::find(given_, *device);
  if (given != given_.end()) {
    placement.room = std::min(room_, described.capacity());
    placement.offered = offered_;
  }
  if (test_.chooses_gpus || !described.is_listed) return placement;
  if (given != given_.end() && !sees_all_) {
    placement.standing = Standing::kGiven;
    placement.place = static_cast<std::uint32_t>(given - given_.begin());
  } else if (!described.is_granted) {
    placement.standing = Standing::kOutsideGrant;
  } else if (!described.is_software && !sees_all_) {
    placement.standing = Standing::kSpare;
  }
  return placement;
}

bool GpuView::shows(DeviceId device) const {
  if (std::ranges::find(given_, device) != given_.end()) return true;
  // A vendor's variables are narrowed only for a test that is given one of its cards.
  const auto is_of_its_family = [&](DeviceId id) {
    return list_.entry(id).merged.family == list_.entry(device).merged.family;
  };
  return list_.all()[device].is_granted && (sees_all_ || std::ranges::none_of(given_, is_of_its_family));
}

}  // namespace testberth::attempt
