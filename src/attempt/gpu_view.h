#pragma once

#include <optional>
#include <vector>

#include "devices/device_list.h"
#include "model/event.h"

namespace testberth::attempt {

// The GPUs as one attempt is to see them.
class GpuView {
 public:
  GpuView(const devices::DeviceList& list, const Test& test, const Start& start);

  // For CUDA, HIP, Level Zero and the frameworks. Comes after the test's own variables.
  void set_variables(Environment& environment) const;

  // For the probes.
  [[nodiscard]] probe::Answer greeting() const;
  [[nodiscard]] probe::Placement placement_of(std::optional<DeviceId> device) const;

  [[nodiscard]] bool shows(DeviceId device) const;

 private:
  const devices::DeviceList& list_;
  const Test& test_;
  std::vector<DeviceId> given_;
  bool sees_all_;
  Bytes offered_;
  Bytes room_;
};

}  // namespace testberth::attempt
