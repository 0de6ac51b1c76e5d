// How Windows' Vulkan loader finds layers: by variables, which it ignores in an elevated process, and in the registry.
#include <algorithm>
#include <array>

#include "base/paths.h"
#include "devices/back_ends/this_system.h"
#include "platform/files.h"
#include "platform/this_process.h"
#include "platform/windows/registry.h"

namespace testberth::devices {
namespace {

constexpr const char* kImplicitLayers = R"(SOFTWARE\Khronos\Vulkan\ImplicitLayers)";
constexpr const char* kExplicitLayers = R"(SOFTWARE\Khronos\Vulkan\ExplicitLayers)";
constexpr const char* kManifestFolder = "/vulkan/implicit_layer.d";
constexpr const char* kManifestName = "/testberth.json";

// By the loader's own test: whether the process has high integrity.
bool is_elevated() {
  HANDLE opened = nullptr;
  OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &opened);
  const platform::Descriptor token = platform::own(opened);
  std::array<std::uint64_t, 16> label{};
  DWORD size = 0;
  if (!token || GetTokenInformation(opened, TokenIntegrityLevel, label.data(), sizeof label, &size) == 0) return false;
  PSID level = reinterpret_cast<TOKEN_MANDATORY_LABEL*>(label.data())->Label.Sid;
  return *GetSidSubAuthority(level, *GetSidSubAuthorityCount(level) - 1U) >= SECURITY_MANDATORY_HIGH_RID;
}

// The loader reads a user's keys only for a process that is not elevated, and only an elevated one may write the
// others.
struct Hive {
  HKEY root;
  const char* name;
};

Hive own_hive() {
  return is_elevated() ? Hive{HKEY_LOCAL_MACHINE, "HKLM"} : Hive{HKEY_CURRENT_USER, "HKCU"};
}

std::vector<std::string> manifests_under(const char* key) {
  std::vector<std::string> names = platform::registry_names(HKEY_LOCAL_MACHINE, key);
  if (!is_elevated()) std::ranges::move(platform::registry_names(HKEY_CURRENT_USER, key), std::back_inserter(names));
  return names;
}

// Those of any copy of testberth, since one may have been moved or removed.
Result<std::vector<std::string>> remove_own_values(const Hive& hive) {
  std::vector<std::string> names = platform::registry_names(hive.root, kImplicitLayers);
  std::erase_if(names, [](const std::string& name) {
    return !to_lower(path_text(name)).ends_with(fmt::format("/lib/testberth{}{}", kManifestFolder, kManifestName));
  });
  for (const std::string& name : names) {
    if (const auto removed = platform::remove_registry_value(hive.root, kImplicitLayers, name); !removed)
      return fail(R"(cannot remove {} from {}\{}: {})", name, hive.name, kImplicitLayers, removed.error().message);
  }
  return names;
}

}  // namespace

// Installing a driver replaces the loader, or takes a restart.
std::string stamp_of_drivers() {
  const std::filesystem::path system = value_of(platform::own_environment(), "SystemRoot") + "/System32";
  return fmt::format("{}{}{}{}", is_elevated(), platform::stamp_of(system / platform::kConventions.vulkan_loader),
                     platform::stamp_of(system / "DriverStore/FileRepository"),
                     join(manifests_under(kImplicitLayers), ";"));
}

// The manifest asks for the first variable, so that a registered layer enters no program but those that we start.
void lead_loader_to_probe(Environment& environment, const std::string& data_folder) {
  environment["TESTBERTH_VULKAN_LAYER"] = "1";
  const std::string folder = std::filesystem::path(data_folder + kManifestFolder).make_preferred().string();
  std::string& folders = environment["VK_ADD_IMPLICIT_LAYER_PATH"];
  if (!folders.starts_with(folder)) folders = folders.empty() ? folder : folder + ";" + folders;
}

std::string why_loader_ignores_probe() {
  return fmt::format("{}, so run `testberth layer register` once",
                     is_elevated() ? "it ignores the variables of an elevated process"
                                   : "before 1.3.296 it has no variable for a layer of this kind");
}

bool is_layer_installed(const Environment& /*environment*/, const std::string& manifest_name) {
  return std::ranges::any_of(manifests_under(kExplicitLayers), [&](const std::filesystem::path& manifest) {
    std::error_code ignored;
    return manifest.filename() == manifest_name && std::filesystem::exists(manifest, ignored);
  });
}

Result<std::string> register_probe(const std::string& data_folder) {
  const std::string manifest =
      std::filesystem::path(data_folder + kManifestFolder + kManifestName).make_preferred().string();
  if (const std::error_code refusal = platform::check_access(manifest, platform::Access::kRead))
    return fail("cannot read {}: {}", manifest, refusal.message());
  const Hive hive = own_hive();
  TRY(remove_own_values(hive));  // of two layers with one name, the loader would take either
  if (const auto set = platform::set_registry_number(hive.root, kImplicitLayers, manifest, 0); !set)
    return fail(R"(cannot write in {}\{}: {})", hive.name, kImplicitLayers, set.error().message);
  return fmt::format(R"(Added {} to {}\{}. `testberth layer unregister` takes it out again.)", manifest, hive.name,
                     kImplicitLayers);
}

Result<std::string> unregister_probe() {
  const Hive hive = own_hive();
  TRY_LET(removed, remove_own_values(hive));
  if (removed.empty()) return fmt::format(R"({}\{} has no layer of testberth's.)", hive.name, kImplicitLayers);
  return fmt::format(R"(Removed {} from {}\{}.)", join(removed, " and "), hive.name, kImplicitLayers);
}

}  // namespace testberth::devices
