#include "devices/back_ends/this_system.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "devices/back_ends.h"
#include "devices/back_ends/linux/gpu_nodes.h"
#include "platform/files.h"
#include "platform/this_process.h"

namespace testberth::devices {
namespace {

// Installing any driver's package rewrites the linker's cache.
constexpr auto kTellingFiles =
    std::to_array<std::string_view>({"/dev/dri", "/etc/OpenCL/vendors", "/etc/ld.so.cache", "/etc/vulkan/icd.d",
                                     "/usr/share/vulkan/icd.d", "/usr/share/vulkan/implicit_layer.d"});

bool ask_node(const std::filesystem::path& node, unsigned long request, void* argument) {
  const platform::Descriptor file(open(node.c_str(), O_RDWR | O_CLOEXEC));
  for (int tries = 0; file && tries < 10; ++tries) {
    if (ioctl(file.get(), request, argument) == 0) return true;
    if (errno != EINTR && errno != EAGAIN) break;
  }
  return false;
}

// Its server then is the one process that has the card open, for all its clients.
bool has_mps() {
  Environment environment = platform::own_environment();
  environment.try_emplace("CUDA_MPS_PIPE_DIRECTORY", "/tmp/nvidia-mps");
  return access((environment["CUDA_MPS_PIPE_DIRECTORY"] + "/control").c_str(), F_OK) == 0;
}

std::string data_folders_in(const Environment& environment) {
  const std::string folders = value_of(environment, "XDG_DATA_DIRS");
  return folders.empty() ? "/usr/local/share:/usr/share" : folders;
}

tl::unexpected<Error> no_need_to_register() {
  return fail("only Windows needs the layer registered; here every run leads the Vulkan loader to it");
}

}  // namespace

std::vector<Gauge> back_ends_here() {
  return {Gauge::kNvml, Gauge::kDrm, Gauge::kVulkan, Gauge::kOpenCl};
}

std::unique_ptr<BackEnd> open_back_end(Gauge back_end, const std::string& probe_library) {
  if (back_end == Gauge::kNvml) return open_nvml();
  if (back_end == Gauge::kDrm) return open_drm("/", ask_node);
  return back_end == Gauge::kOpenCl ? open_opencl(probe_library) : open_vulkan(probe_library);
}

std::string stamp_of_drivers() {
  std::string stamp;
  for (const std::string_view file : kTellingFiles) stamp += platform::stamp_of(file);
  return stamp;
}

// The name without a version is often the toolkit's stub.
Result<platform::SharedLibrary> load_nvml() {
  const auto library = platform::SharedLibrary::load("libnvidia-ml.so.1");
  return library ? library : platform::SharedLibrary::load("/usr/lib/wsl/lib/libnvidia-ml.so.1");
}

void describe_nvidia_setup(Description& card) {
  if (has_mps()) card.properties["mps"] = "on";
  if (gpu_numa_nodes("/").contains(card.pci)) card.properties[kCoherentProperty] = "yes";
}

Bytes installed_memory() {
  return Bytes{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
}

// Without the default folders the loader would find no driver.
void lead_loader_to_probe(Environment& environment, const std::string& data_folder) {
  environment["XDG_DATA_DIRS"] = data_folder + ":" + data_folders_in(environment);
}

std::string why_loader_ignores_probe() {
  return "";
}

bool is_layer_installed(const Environment& environment, const std::string& manifest_name) {
  const std::string folders =
      fmt::format("{}:/etc:/etc/xdg:{}/.local/share", data_folders_in(environment), value_of(environment, "HOME"));
  return std::ranges::any_of(split(folders, ':'), [&](std::string_view folder) {
    std::error_code ignored;
    return std::filesystem::exists(fmt::format("{}/vulkan/explicit_layer.d/{}", folder, manifest_name), ignored);
  });
}

Result<std::string> register_probe(const std::string& /*data_folder*/) {
  return no_need_to_register();
}

Result<std::string> unregister_probe() {
  return no_need_to_register();
}

}  // namespace testberth::devices
