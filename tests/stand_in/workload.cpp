// An ordinary Vulkan program that takes memory as its arguments say, one step after the other. It opens the first
// device when a step first needs one.
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <functional>
#include <iostream>
#include <map>
#include <optional>
#include <thread>

#include "first_device.h"

namespace stand_in {
namespace {

using Value = const std::string&;

VkDeviceSize mebibytes(Value number) {
  return static_cast<VkDeviceSize>(std::stod(number) * (1U << 20U));
}

void sleep_for(double seconds) {
  std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
}

class Workload {
 public:
  void run(const std::string& step) {
    const size_t colon = step.find(':');
    steps_.at(step.substr(0, colon))(colon == std::string::npos ? "" : step.substr(colon + 1));
  }

 private:
  const FirstDevice& gpu() { return gpu_ ? *gpu_ : gpu_.emplace(api_version_, layers_); }

  void take(Value size, std::uint32_t type) {
    check(gpu().allocate(mebibytes(size), type, &held_.emplace_back()), "vkAllocateMemory");
  }

  void attempt(Value size) {
    VkDeviceMemory memory = VK_NULL_HANDLE;
    const VkResult result = gpu().allocate(mebibytes(size), 0, &memory);
    if (result == VK_SUCCESS) held_.push_back(memory);
    std::cout << "result " << result << std::endl;
  }

  void free_all() {
    for (VkDeviceMemory memory : held_) vkFreeMemory(gpu().device, memory, nullptr);
    held_.clear();
  }

  void close() {
    free_all();
    gpu().close();
    gpu_.reset();
  }

  void churn(Value size) {
    const FirstDevice& shared = gpu();
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (int i = 0; i < 4; ++i) {
      threads.emplace_back([&] {
        for (int round = 0; round < 200; ++round) {
          VkDeviceMemory memory = VK_NULL_HANDLE;
          check(shared.allocate(mebibytes(size), 0, &memory), "vkAllocateMemory");
          vkFreeMemory(shared.device, memory, nullptr);
        }
      });
    }
  }

  void take_in_child(Value size) {
    gpu();
    if (fork() == 0) {
      take(size, 0);
      static_cast<void>(std::raise(SIGKILL));
    }
    wait(nullptr);
  }

  static void fill_host(Value size) {
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE;
    if (mmap(nullptr, mebibytes(size), PROT_READ | PROT_WRITE, flags, -1, 0) == MAP_FAILED) throw std::bad_alloc();
  }

  static void await(Value file) {
    while (!std::filesystem::exists(file)) sleep_for(0.005);
  }

  std::uint32_t api_version_ = VK_API_VERSION_1_1;
  std::vector<const char*> layers_;
  std::optional<FirstDevice> gpu_;
  std::vector<VkDeviceMemory> held_;

  const std::map<std::string, std::function<void(Value)>> steps_{
      {"vulkan-1.0", [this](Value) { api_version_ = VK_API_VERSION_1_0; }},
      {"validate", [this](Value) { layers_.push_back("VK_LAYER_KHRONOS_validation"); }},
      {"take", [this](Value size) { take(size, 0); }},
      {"staging", [this](Value size) { take(size, 1); }},      // from the stand-in's host heap
      {"try", [this](Value size) { attempt(size); }},          // prints the result and goes on
      {"churn", [this](Value size) { churn(size); }},          // four threads each take and free it, many times
      {"child", [this](Value size) { take_in_child(size); }},  // a fork takes it and is killed
      {"free", [this](Value) { free_all(); }},
      {"close", [this](Value) { close(); }},
      {"host", fill_host},
      {"fork", [](Value) { static_cast<void>(fork()); }},  // both go on with the steps
      {"sleep", [](Value seconds) { sleep_for(std::stod(seconds)); }},
      {"mark", [](Value file) { std::ofstream(file) << getpid(); }},
      {"await", await},
      {"fail", [](Value message) { throw std::runtime_error(message); }},
  };
};

}  // namespace
}  // namespace stand_in

int main(int argc, char** argv) {
  try {
    stand_in::Workload workload;
    for (const char* step : std::vector(argv + 1, argv + argc)) workload.run(step);
    return 0;
  } catch (const std::exception& error) {
    std::cout << error.what() << std::endl;
    return 1;
  }
}
