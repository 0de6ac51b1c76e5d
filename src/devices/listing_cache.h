#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "devices/driver_helper.h"

namespace testberth::devices {

// What the Vulkan and OpenCL loaders listed last time. Loading their drivers takes from 30 ms to seconds.
class ListingCache {
 public:
  // With no folder it keeps nothing.
  ListingCache(std::filesystem::path folder, const HelperFiles& files, const Environment& environment);

  // None if the drivers, the variables that steer them, or testberth have changed, or the machine was restarted.
  [[nodiscard]] std::optional<Listing> find(Gauge back_end) const;
  void keep(Gauge back_end, const Listing& listing) const;

 private:
  [[nodiscard]] std::filesystem::path file_of(Gauge back_end) const;

  std::filesystem::path folder_;
  std::string fingerprint_;
};

}  // namespace testberth::devices
