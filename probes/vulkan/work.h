// The calls that give a GPU work or wait for it: waits are timed, and on request a barrier follows each command.
#pragma once

#include <string_view>

#include "probes/vulkan/metered_device.h"

namespace testberth::probe {

// The device of a VkDevice, a VkQueue or a VkCommandBuffer. The layer defines it.
MeteredDevice& device_of(const void* handle);

// Null for a call that is left alone.
PFN_vkVoidFunction own_work_call(std::string_view name);

}  // namespace testberth::probe
