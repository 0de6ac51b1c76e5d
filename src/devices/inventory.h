#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "devices/device_list.h"
#include "devices/driver_helper.h"
#include "devices/listing_cache.h"

namespace testberth::devices {

// The machine's GPUs, from every back end.
struct Inventory {
  struct Source {
    std::unique_ptr<DriverHelper> survey;
    std::vector<DeviceId> devices;  // in the order of its readings
  };

  DeviceList list;
  std::vector<Source> sources;         // those that are worth asking how full the devices are
  std::map<Gauge, bool> probe_loaded;  // for each API that has a device
  std::vector<std::string> problems;
};

// Begins to look for GPUs, which takes a while.
class DeviceDiscovery {
 public:
  // `environment` should enable the probes. With no `cache_folder`, every driver is loaded.
  DeviceDiscovery(HelperFiles files, Environment environment, const std::filesystem::path& cache_folder);

  Inventory finish(Device host) &&;

 private:
  HelperFiles files_;
  Environment environment_;
  ListingCache cache_;
  std::map<Gauge, std::unique_ptr<DriverHelper>> surveys_;
  std::map<Gauge, Listing> remembered_;
};

}  // namespace testberth::devices
