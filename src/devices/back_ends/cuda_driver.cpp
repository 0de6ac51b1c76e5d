#include "devices/back_ends/cuda_driver.h"

#include <fmt/format.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/paths.h"
#include "platform/shared_library.h"
#include "probes/cuda/api.h"

namespace testberth::devices {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CudaDriver, path, level, has_bare_name, is_fronted, problem, start)

namespace {

namespace cuda = probe::cuda;

#define NAME(call, parameters, arguments) #call,
constexpr std::array kNamesOfCuda12{TESTBERTH_CUDA_12_HOOKS(NAME) TESTBERTH_CUDA_QUERIES(NAME)};
constexpr std::array kNamesOfCuda13{TESTBERTH_CUDA_13_HOOKS(NAME)};
#undef NAME

// The CUDA runtime takes every call in this way.
bool hands_out_hooks(const cuda::Calls& hooks) {
  void* found = nullptr;
  return hooks.cuGetProcAddress_v2("cuMemAlloc", &found, 12000, 0, nullptr) == cuda::kSuccess &&
         found == reinterpret_cast<void*>(hooks.cuMemAlloc_v2);
}

}  // namespace

CudaDriver inspect_cuda_driver(bool starts_it) {
  using platform::SharedLibrary;
  const auto library = SharedLibrary::load(cuda::kDriverName);
  if (!library) return {.problem = library.error().message};
  cuda::Calls calls{};
#define BIND(call, parameters, arguments) calls.call = library->function<decltype(calls.call)>(#call);
  TESTBERTH_CUDA_HOOKS(BIND)
  TESTBERTH_CUDA_QUERIES(BIND)
#undef BIND
  const auto hooks = library->function<decltype(&cuda::testberth_cuda_hooks)>("testberth_cuda_hooks");
  const std::string file = SharedLibrary::file_with(reinterpret_cast<void*>(calls.cuDriverGetVersion));
  const auto by_bare_name = SharedLibrary::find_loaded("libcuda.so");
  std::error_code ignored;
  CudaDriver driver{.path = path_text(std::filesystem::absolute(file.empty() ? cuda::kDriverName : file, ignored)),
                    .has_bare_name = by_bare_name && *by_bare_name == *library,
                    .is_fronted = hooks != nullptr};

  const auto is_lacking = [&library](const char* name) { return library->symbol(name) == nullptr; };
  int version = 0;
  if (const auto name = std::ranges::find_if(kNamesOfCuda12, is_lacking); name != kNamesOfCuda12.end()) {
    driver.problem = fmt::format("{} lacks {}, which drivers have from CUDA 12.0 on", driver.path, *name);
  } else if (calls.cuDriverGetVersion(&version) == cuda::kStubLibrary) {
    driver.problem = driver.path + " is the toolkit's stub, and no driver";
  } else if (hooks != nullptr && !hands_out_hooks(*hooks())) {
    driver.problem = driver.path + " hands out calls that it does not export";
  } else if (starts_it) {
    int count = 0;
    const cuda::Result result = calls.cuInit(0);
    calls.cuDeviceGetCount(&count);
    driver.start = fmt::format("cuInit gives {} and there are {} devices", result, count);
  }
  driver.level = std::ranges::any_of(kNamesOfCuda13, is_lacking) ? 12 : 13;
  return driver;
}

std::string encode(const CudaDriver& driver) {
  return nlohmann::json(driver).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::optional<CudaDriver> decode_cuda_driver(std::string_view text) {
  try {
    return nlohmann::json::parse(text).get<CudaDriver>();
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

}  // namespace testberth::devices
