#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "devices/description.h"

namespace testberth::devices {

std::unique_ptr<BackEnd> open_nvml();

// `probe_library` is what the API's loader should have loaded as a layer.
std::unique_ptr<BackEnd> open_vulkan(const std::string& probe_library);
std::unique_ptr<BackEnd> open_opencl(const std::string& probe_library);

// Makes one ioctl on a device node. False if it failed.
using Ioctl = std::function<bool(const std::filesystem::path& node, unsigned long request, void* argument)>;

// AMD's and Intel's cards. `root` is where /sys, /proc and /dev are found.
std::unique_ptr<BackEnd> open_drm(const std::filesystem::path& root, Ioctl ioctl);

}  // namespace testberth::devices
