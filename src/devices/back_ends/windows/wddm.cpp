// The back ends as Windows' display driver model changes them.
#include <algorithm>

#include "devices/back_ends.h"
#include "devices/back_ends/this_system.h"
#include "model/device.h"
#include "platform/this_process.h"
#include "platform/windows/registry.h"

namespace testberth::devices {
namespace {

// The seconds after which Windows resets a GPU that is busy with one piece of work, or "off".
std::string watchdog_delay() {
  const auto setting = [](const char* name) {
    return platform::registry_number(HKEY_LOCAL_MACHINE, R"(SYSTEM\CurrentControlSet\Control\GraphicsDrivers)", name);
  };
  return setting("TdrLevel") == 0U ? "off" : std::to_string(setting("TdrDelay").value_or(2));
}

class Watchdogged : public BackEnd {
 public:
  explicit Watchdogged(std::unique_ptr<BackEnd> inner) : inner_(std::move(inner)) {}

  Listing list() override {
    Listing listing = inner_->list();
    for (Description& device : listing.devices) device.properties[kWatchdogProperty] = watchdog_delay();
    return listing;
  }
  std::vector<Reading> read(const std::vector<std::int64_t>& ours) override { return inner_->read(ours); }
  bool works(size_t place) override { return inner_->works(place); }

 private:
  std::unique_ptr<BackEnd> inner_;
};

// NVML tells how full a card is, but not who fills it. And what passes the budget that Windows gives is paged out,
// though the card may have room. So a card is as full as the greater of NVML and Vulkan's budget says.
class BudgetedNvml : public BackEnd {
 public:
  Listing list() override {
    Listing listing = nvml_->list();
    for (Description& card : listing.devices) card.tells_processes = false;
    cards_ = listing.devices;
    if (!cards_.empty()) budgeted_ = vulkan_->list().devices;
    return listing;
  }

  std::vector<Reading> read(const std::vector<std::int64_t>& ours) override {
    std::vector<Reading> readings = nvml_->read(ours);
    const std::vector<Reading> budgets = vulkan_->read(ours);
    for (size_t i = 0; i < readings.size(); ++i) {
      readings[i].processes.clear();
      const auto same = std::ranges::find(budgeted_, cards_[i].uuid, &Description::uuid);
      const auto used =
          same == budgeted_.end() ? std::nullopt : budgets[static_cast<size_t>(same - budgeted_.begin())].used;
      // The two may differ on the card's size, so it is what they leave free that is compared.
      if (used && readings[i].used)
        readings[i].used = std::max(*readings[i].used, cards_[i].bytes - (same->bytes - *used));
    }
    return readings;
  }

 private:
  std::unique_ptr<BackEnd> nvml_ = open_nvml();
  std::unique_ptr<BackEnd> vulkan_ = open_vulkan("");
  std::vector<Description> cards_;
  std::vector<Description> budgeted_;
};

}  // namespace

std::vector<Gauge> back_ends_here() {
  return {Gauge::kNvml, Gauge::kVulkan, Gauge::kOpenCl};
}

std::unique_ptr<BackEnd> open_back_end(Gauge back_end, const std::string& probe_library) {
  if (back_end == Gauge::kNvml) return std::make_unique<BudgetedNvml>();
  return std::make_unique<Watchdogged>(back_end == Gauge::kOpenCl ? open_opencl(probe_library)
                                                                  : open_vulkan(probe_library));
}

// Drivers from before 2019 keep it with their tools.
Result<platform::SharedLibrary> load_nvml() {
  const auto library = platform::SharedLibrary::load("nvml.dll");
  const std::string programs = value_of(platform::own_environment(), "ProgramFiles");
  return library ? library : platform::SharedLibrary::load(programs + "/NVIDIA Corporation/NVSMI/nvml.dll");
}

// It has no MPS, and no card whose memory is the kernel's.
void describe_nvidia_setup(Description& /*card*/) {}

}  // namespace testberth::devices
