// What an allocation costs. probe.py runs this with and without the probe.
#include <benchmark/benchmark.h>

#include <vector>

#include "first_device.h"

namespace {

// With a thousand others alive, so that the probe's table is not empty.
void allocate_and_free(benchmark::State& state) {
  const stand_in::FirstDevice gpu(VK_API_VERSION_1_1);
  std::vector<VkDeviceMemory> alive(1000);
  for (VkDeviceMemory& memory : alive) stand_in::check(gpu.allocate(256, 0, &memory), "vkAllocateMemory");
  size_t oldest = 0;
  while (state.KeepRunning()) {
    vkFreeMemory(gpu.device, alive[oldest], nullptr);
    benchmark::DoNotOptimize(gpu.allocate(256, 0, &alive[oldest]));
    oldest = (oldest + 1) % alive.size();
  }
  for (VkDeviceMemory memory : alive) vkFreeMemory(gpu.device, memory, nullptr);
  gpu.close();
}

}  // namespace

int main(int argc, char** argv) {
  benchmark::RegisterBenchmark("allocate_and_free", allocate_and_free);  // NOLINT(*NewDeleteLeaks): the library owns it
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
  return 0;
}
