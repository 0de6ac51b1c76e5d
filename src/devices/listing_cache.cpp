#include "devices/listing_cache.h"

#include <algorithm>
#include <array>

#include "base/paths.h"
#include "base/text.h"
#include "devices/back_ends/this_system.h"
#include "devices/helper_protocol.h"
#include "platform/files.h"
#include "platform/this_process.h"

namespace testberth::devices {
namespace {

constexpr auto kSteeringPrefixes = std::to_array<std::string_view>(
    {"AMD_",     "CUDA_",         "DISABLE_", "DRI_",        "ENABLE_",   "GPU_",  "HIP_",  "HSA_",
     "LD_",      "MESA_",         "NVIDIA_",  "OCL_",        "OPENCL_",   "POCL_", "RADV_", "ROCR_",
     "RUSTICL_", "TESTBERTH_NO_", "VK_",      "XDG_CONFIG_", "XDG_DATA_", "ZE_",   "__NV_", "__VK_"});

}  // namespace

ListingCache::ListingCache(std::filesystem::path folder, const HelperFiles& files, const Environment& environment)
    : folder_(std::move(folder)) {
  std::string state = platform::boot_id() + platform::stamp_of(files.helper) + platform::stamp_of(files.probe_library);
  state += stamp_of_drivers();
  for (const auto& [name, value] : environment) {
    if (std::ranges::none_of(kSteeringPrefixes,
                             [&, &variable = name](std::string_view prefix) { return variable.starts_with(prefix); }))
      continue;
    state += fmt::format("{}={};", name, value);
    if (name.find("CACHE") != std::string::npos) continue;  // the driver itself writes there
    for (const std::string_view part : split(value, platform::kConventions.path_list_separator.front()))
      state += is_full_path(part) ? platform::stamp_of(part) : "";
  }
  fingerprint_ = fmt::format("{:016x}\n", std::hash<std::string>()(state));
}

std::filesystem::path ListingCache::file_of(Gauge back_end) const {
  return folder_ / fmt::format("{}.devices", name_of(back_end));
}

std::optional<Listing> ListingCache::find(Gauge back_end) const {
  const std::string text = folder_.empty() ? "" : platform::read_file(file_of(back_end)).value_or("");
  return text.starts_with(fingerprint_) ? decode_listing(text.substr(fingerprint_.size())) : std::nullopt;
}

void ListingCache::keep(Gauge back_end, const Listing& listing) const {
  std::error_code ignored;
  if (folder_.empty()) return;
  std::filesystem::create_directories(folder_, ignored);
  static_cast<void>(platform::replace_file(file_of(back_end), fingerprint_ + encode(listing)));
}

}  // namespace testberth::devices
