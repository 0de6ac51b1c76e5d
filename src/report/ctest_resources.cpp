#include "report/ctest_resources.h"

#include <algorithm>
#include <utility>

#include "model/margins.h"

namespace testberth::report {
namespace {

constexpr std::string_view kGpuResource = "gpu_mib";
constexpr std::string_view kHostResource = "host_mib";

struct Claim {
  Bytes gpu = 0;
  Bytes host = 0;
  bool is_serial = false;
  bool is_unmeasured = false;
};

// Whatever is in it, CMake reads it back as one word.
std::string cmake_word(const std::string& text) {
  std::string equals = "=";
  while ((text + "]").find("]" + equals + "]") != std::string::npos) equals += '=';
  return fmt::format("[{0}[{2}{1}]{0}]", equals, text, text.starts_with('\n') ? "\n" : "");
}

// ctest cannot see what else is in there, nor hold a test that grows, so some is kept back.
Bytes offered_mib(const Device& device) {
  return (device.capacity() - std::max(device.headroom, device.capacity() / 32)) / kMiB;
}

// A test does not read which device ctest gave it, so all go to the first. `gpu` is null if it has no memory of its
// own.
Claim claim_of(const MeasuredTest& measured, const std::vector<Device>& devices, const Device* gpu) {
  const Test& test = *measured.test;
  const Profile* profile = profile_for(measured.profiles, devices);
  const Bytes whole = gpu == nullptr ? 0 : gpu->capacity();
  Claim claim{.host = test.host_memory ? test.host_memory->of(devices[kHost].bytes) : 256 * kMiB};
  if (profile != nullptr) {
    claim.host = host_need(profile->host);
    claim.is_serial = profile->traits.needs_quiet || profile->traits.needs_all;
  }
  const bool is_known =
      profile != nullptr && profile->gpu && !profile->lower_bound && !profile->traits.needs_solo_measurement;
  if (is_known && (*profile->gpu > 0 || !profile->device_kind.empty())) {
    claim.gpu = gpu_need(*profile, *profile->gpu);
  } else if (test.gpu_memory) {
    claim.gpu = test.gpu_memory->of(whole);
  } else if (!is_known && test.gpus != 0) {
    claim.gpu = whole;
    claim.is_unmeasured = gpu != nullptr && !test.disabled;
  }
  if (gpu == nullptr) claim.host = std::max(claim.host, std::exchange(claim.gpu, 0));
  if (test.exclusive) claim.gpu = whole;
  return claim;
}

bool has_own_groups(const Test& test) {
  return std::ranges::any_of(test.resource_groups, [](const ResourceGroup& group) {
    return std::ranges::any_of(
        group, [](const ResourceSlots& slots) { return slots.type != kGpuResource && slots.type != kHostResource; });
  });
}

std::string slots_of(std::string_view type, Bytes bytes, const Device& device) {
  return fmt::format("{}:{}", type,
                     std::clamp<Bytes>((bytes + kMiB - 1) / kMiB, 1, std::max<Bytes>(offered_mib(device), 1)));
}

std::string spec_entry(std::string_view type, const Device& device) {
  return fmt::format(R"("{}": [{{"id": "0", "slots": {}}}])", type, offered_mib(device));
}

}  // namespace

Result<CtestResources> ctest_resources(const std::vector<MeasuredTest>& tests, const std::vector<Device>& devices,
                                       const std::string& build_folder, const std::string& own_folder) {
  const auto first = std::find_if(devices.begin() + 1, devices.end(), [](const Device& device) {
    return device.is_granted && !device.is_software && !device.shares_host_memory;
  });
  const Device* gpu = first == devices.end() ? nullptr : &*first;
  CtestResources resources;
  std::map<std::string, Claim> claims;  // CMake sets a property on every test of that name
  for (const MeasuredTest& measured : tests) {
    if (has_own_groups(*measured.test))
      return fail("{}: {} has RESOURCE_GROUPS of its own, which these would replace", measured.test->declared_at,
                  measured.test->name);
    const Claim claim = claim_of(measured, devices, gpu);
    if (claim.is_unmeasured) resources.unmeasured.push_back(measured.test->name);
    Claim& kept = claims[measured.test->name];
    kept = {std::max(kept.gpu, claim.gpu), std::max(kept.host, claim.host), kept.is_serial || claim.is_serial};
  }
  std::string groups = fmt::format(
      "# {}\nset(CTEST_RESOURCE_SPEC_FILE \"${{CMAKE_CURRENT_LIST_DIR}}/resources.json\")\n", kResourcesMark);
  for (const auto& [name, claim] : claims) {
    groups += fmt::format("set_tests_properties({} PROPERTIES RESOURCE_GROUPS \"{}{}\"{})\n", cmake_word(name),
                          claim.gpu > 0 && gpu != nullptr ? slots_of(kGpuResource, claim.gpu, *gpu) + "," : "",
                          slots_of(kHostResource, claim.host, devices[kHost]), claim.is_serial ? " RUN_SERIAL ON" : "");
  }
  resources.files = {
      {"resources.cmake", groups},
      {"resources.json",
       fmt::format(
           "{{\n  \"comment\": \"{}\",\n  \"version\": {{\"major\": 1, \"minor\": 0}},\n  \"local\": [{{{}{}}}]\n}}\n",
           kResourcesMark, gpu == nullptr ? "" : spec_entry(kGpuResource, *gpu) + ", ",
           spec_entry(kHostResource, devices[kHost]))},
      {"CMakeLists.txt",
       fmt::format("# {}\n# Add this folder last: ctest sets properties only on tests that it has read.\n"
                   "set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "
                   "\"${{CMAKE_CURRENT_LIST_DIR}}/resources.cmake\")\n",
                   kResourcesMark)},
      {"CTestTestfile.cmake", fmt::format("# {}\nsubdirs({})\ninclude({})\n", kResourcesMark, cmake_word(build_folder),
                                          cmake_word(own_folder + "/resources.cmake"))}};
  return resources;
}

}  // namespace testberth::report
