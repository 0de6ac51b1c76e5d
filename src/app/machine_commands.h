// The commands that tell of the machine.
#pragma once

#include "app/options.h"

namespace testberth::app {

// Loads every driver anew.
Result<> show_devices(const Options& options);

Result<> show_status(const Options& options);

// Has the system's Vulkan loader always find the probe, or no longer.
Result<> change_layer(const Options& options);

}  // namespace testberth::app
