// What a test asks of its GPU: "vendor = nvidia", "memory >= 12GiB", "vulkan.compute-queues >= 2".
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/device.h"

namespace testberth {

struct Requirement {
  std::string key;
  std::string relation;
  std::string value;

  static Result<Requirement> parse(std::string_view text);

  // Empty if the device meets it, and else what it has instead.
  [[nodiscard]] std::string lack_of(const Device& device) const;
  [[nodiscard]] std::string text() const { return key + " " + relation + " " + value; }
};

bool meets_all(const Device& device, const std::vector<Requirement>& requirements);

}  // namespace testberth
