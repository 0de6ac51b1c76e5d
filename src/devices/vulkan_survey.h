#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "core/environment.h"
#include "core/units.h"
#include "os/descriptor.h"
#include "probes/protocol.h"

namespace testberth::devices {

// The runner's side of the survey helper.
class VulkanSurvey {
 public:
  struct Found {
    std::vector<probe::DeviceFacts> devices;
    bool probe_loaded = false;
  };

  // Starts the helper and returns at once. `environment` should enable the probe, which is thereby tried out.
  VulkanSurvey(const std::string& helper, const std::string& probe_library, const Environment& environment);
  VulkanSurvey(const VulkanSurvey&) = delete;
  VulkanSurvey& operator=(const VulkanSurvey&) = delete;
  ~VulkanSurvey();

  // Waits for the list, for a bounded time. A machine without Vulkan has an empty one.
  Result<Found> devices();

  // Asks how full the devices are. The answer makes fd() readable.
  void ask();
  [[nodiscard]] int fd() const { return channel_.get(); }

  // The bytes in use on each device by all processes, where the driver tells. Waits for a bounded time.
  Result<std::vector<std::optional<Bytes>>> answer();

 private:
  Result<> receive(void* data, size_t size);

  Result<pid_t> helper_;
  os::Descriptor channel_;
  size_t device_count_ = 0;
};

}  // namespace testberth::devices
