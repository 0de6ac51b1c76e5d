#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "devices/description.h"
#include "platform/environment.h"

namespace testberth::devices {

// The run's devices, the host first. One card is one entry, through however many APIs it is seen.
class DeviceList {
 public:
  struct Entry {
    Description merged;
    std::multimap<Gauge, Description> by_back_end;  // an API may have two drivers for one card
    std::optional<Gauge> total_from;                // the back end that is asked how full it is
    std::optional<Gauge> processes_from;            // and the one that is asked by whom
  };

  explicit DeviceList(Device host);

  // Returns the id of each. Back ends that tell of processes go first.
  std::vector<DeviceId> add(Gauge back_end, const std::vector<Description>& listed);

  // One that only a test's own environment leads to.
  DeviceId add(const probe::DeviceFacts& facts);

  [[nodiscard]] std::optional<DeviceId> find(const probe::DeviceFacts& facts) const;

  // The known card that `back_end` describes, if it has not described that before through the same driver.
  [[nodiscard]] std::optional<DeviceId> find(Gauge back_end, const Description& described) const;

  // Marks the devices that the variables of a container, of Slurm or of the user keep from the run.
  // With a card missing from the list, their indexes cannot be told apart, and the variables are left as they are.
  void keep_to_grant(const Environment& environment, bool may_lack_a_card = false);
  void keep_to(const std::vector<std::string>& ids);
  void enforce(SizeSpec limit);
  void note_cuda_probe();

  [[nodiscard]] const std::vector<Device>& all() const { return devices_; }
  [[nodiscard]] const Entry& entry(DeviceId device) const { return entries_[device]; }

  // Sets the variables of CUDA, HIP and Level Zero so that they show only `given`. An API that reaches none of those
  // keeps all that the run may use.
  void show_only(const std::vector<DeviceId>& given, Environment& environment) const;

 private:
  [[nodiscard]] Device device_of(const Entry& entry, DeviceId id) const;
  [[nodiscard]] std::vector<DeviceId> members_of(Family family) const;
  void set_variables(Family family, const std::string& list, size_t count, bool is_mixed,
                     Environment& environment) const;
  [[nodiscard]] bool can_go_by_index(const std::vector<DeviceId>& cards) const;

  std::vector<Device> devices_;
  std::vector<Entry> entries_;
  bool goes_by_bus_order_ = false;  // CUDA's cards are named by NVML's indexes
  std::set<Family> left_alone_;     // the user's variables cannot be narrowed safely
};

}  // namespace testberth::devices
