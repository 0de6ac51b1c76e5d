#include "attempt/gpu_libraries.h"

#include <algorithm>
#include <array>

namespace testberth::attempt {

namespace {

// OpenGL shows by its dispatchers and not by the vendors' libraries, one of which is NVIDIA's Vulkan driver too.
constexpr auto kUnprobedGpuLibraries = std::to_array<std::string_view>(
    {"/libamdhip64.so", "/libhsa-runtime64.so", "/libze_loader.so", "/libGL.so", "/libGLX.so", "/libEGL.so",
     "/libOpenGL.so", "/libGLESv2.so", "/amdhip64", "/d3d11.dll", "/d3d12.dll", "/nvcuda.dll", "/opencl.dll",
     "/opengl32.dll", "/ze_loader.dll"});

}  // namespace

void GpuLibraries::note(std::string_view loaded_files) {
  const auto is_loaded = [&](std::string_view library) { return loaded_files.find(library) != std::string_view::npos; };
  for (const ProbedApi& api : kProbedApis) {
    if (is_loaded(api.library)) probed.insert(api.gauge);
  }
  if (is_loaded("/vulkan-1.dll")) probed.insert(Gauge::kVulkan);
  if (is_loaded("/opencl.dll")) probed.insert(Gauge::kOpenCl);
  unprobed |= is_loaded(api_of(Gauge::kCuda).library) && !is_loaded("/libtestberth_cuda");
  unprobed |= std::ranges::any_of(kUnprobedGpuLibraries, is_loaded);
}

}  // namespace testberth::attempt
