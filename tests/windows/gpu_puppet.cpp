// A puppet that has Vulkan's first device open.
#include "puppet.h"
#include "transfers.h"

int main(int argc, char** argv) {
  using namespace stand_in;  // NOLINT(google-build-using-namespace): it is a part of that
  return exit_code_after([&] {
    const FirstDevice gpu(VK_API_VERSION_1_1);
    Steps steps = puppet_steps();
    steps["take"] = [&](Value size) {
      VkDeviceMemory memory = VK_NULL_HANDLE;
      check(gpu.allocate(mebibytes(size), 0, &memory), "vkAllocateMemory");
    };
    steps["wait"] = [&](Value seconds) { wait_on_gpu(gpu, std::stod(seconds)); };
    steps["race"] = [&](Value) {
      if (fill_twice(gpu) != 2) throw std::runtime_error("wrong result");
    };
    steps["layer"] = [](Value) { put(GetModuleHandleA("testberth_probe.dll") != nullptr ? "probed\n" : "bare\n"); };
    take_in_turn(steps, {argv + 1, argv + argc});
  });
}
