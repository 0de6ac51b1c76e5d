// What the back ends need to know of the system. The folder that is named after it defines these.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "devices/description.h"
#include "platform/environment.h"
#include "platform/shared_library.h"

namespace testberth::devices {

// Those that only watch come first, so that the probed APIs' devices can be matched with theirs.
std::vector<Gauge> back_ends_here();

// `probe_library` is what an API's loader should have loaded as a layer.
std::unique_ptr<BackEnd> open_back_end(Gauge back_end, const std::string& probe_library);

// Changes whenever a driver or a layer is installed.
std::string stamp_of_drivers();

Result<platform::SharedLibrary> load_nvml();

// Adds the properties of a card that NVML does not tell.
void describe_nvidia_setup(Description& card);

Bytes installed_memory();

// Has the Vulkan loader find the probe, whose manifest is in `data_folder`/vulkan/implicit_layer.d.
void lead_loader_to_probe(Environment& environment, const std::string& data_folder);

// Why it may not have, and what to do, as the rest of a sentence. Empty if nothing is known.
std::string why_loader_ignores_probe();

// Whether the loader finds this explicit layer where it looks by itself.
bool is_layer_installed(const Environment& environment, const std::string& manifest_name);

// Makes the probe known to every program's loader, or takes that back, where a loader may ignore its variables. Returns
// what was done, as a sentence.
Result<std::string> register_probe(const std::string& data_folder);
Result<std::string> unregister_probe();

}  // namespace testberth::devices
