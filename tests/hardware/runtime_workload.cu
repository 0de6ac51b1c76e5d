// A program of the CUDA runtime, with steps like those of driver_workload. Sizes are in MiB. It exits with 77 where the
// runtime or a library is not to be had.
#include <dlfcn.h>

#include <cassert>
#include <utility>

#include "steps.h"

namespace stand_in {
namespace {

using Word = unsigned long long;

__global__ void fill(Word* words, size_t count) {
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) words[i] = 3 * i;
}

// It leaves the first word 0 if all are right.
__global__ void verify(Word* words, size_t count) {
  for (size_t i = 1 + blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    if (words[i] != 3 * i) atomicAdd(words, 1);
  }
}

__global__ void spin(Word nanoseconds) {
  const auto now = [] {
    Word time = 0;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
  };
  for (const Word end = now() + nanoseconds; now() < end;) {
  }
}

__global__ void use_local_memory(int index) {
  volatile int local[1024];
  for (int i = 0; i < 1024; ++i) local[i] = i;
  assert(local[index] == 0);
}

[[noreturn]] void skip(const std::string& why) {
  std::cout << why << std::endl;
  _exit(77);
}

void check(cudaError_t result) {
  if (result == cudaErrorNotSupported || result == cudaErrorInsufficientDriver ||
      result == cudaErrorCallRequiresNewerDriver || result == cudaErrorNoDevice)
    skip(std::string("the CUDA runtime gives ") + cudaGetErrorName(result));
  if (result != cudaSuccess)
    throw std::runtime_error("CUDA error: " + std::string(cudaGetErrorString(result)) + " (" + std::to_string(result) +
                             ")");
}

void finish_kernel() {
  check(cudaGetLastError());
  check(cudaStreamSynchronize(nullptr));
}

void compute_on(void* memory, size_t size) {
  auto* words = static_cast<Word*>(memory);
  fill<<<1024, 256>>>(words, size / sizeof(Word));
  verify<<<1024, 256>>>(words, size / sizeof(Word));
  finish_kernel();
  std::array<Word, 2> first{};
  check(cudaMemcpy(first.data(), words, sizeof first, cudaMemcpyDefault));
  if (first != std::array<Word, 2>{0, 3}) throw std::runtime_error("the kernels' answer is wrong");
}

// Makes a handle of one of the toolkit's libraries, in whichever release is installed.
template <class... Arguments>
void start_library(const std::string& library, const char* call, Arguments... arguments) {
  check(cudaFree(nullptr));
  void* opened = nullptr;
  for (int release = 20; opened == nullptr && release > 0; --release)
    opened = dlopen((library + ".so." + std::to_string(release)).c_str(), RTLD_NOW);
  if (opened == nullptr) skip(library + " is not installed");
  void* handle = nullptr;
  const int result = reinterpret_cast<int (*)(void*, Arguments...)>(dlsym(opened, call))(&handle, arguments...);
  if (result != 0) throw std::runtime_error(call + (" gave " + std::to_string(result)));
}

class RuntimeWorkload {
 public:
  Steps steps() {
    constexpr int kComplexToComplex = 0x29;
    return {
        {"open", [](Value) { check(cudaFree(nullptr)); }},
        {"take", [this](Value size) { take(size, [](void** made, size_t bytes) { return cudaMalloc(made, bytes); }); }},
        {"async",
         [this](Value size) {
           take(size, [](void** made, size_t bytes) { return cudaMallocAsync(made, bytes, nullptr); });
         }},
        {"managed",
         [this](Value size) { take(size, [](void** made, size_t bytes) { return cudaMallocManaged(made, bytes); }); }},
        {"free", [this](Value) { free_all(); }},
        {"reset", [](Value) { check(cudaDeviceReset()); }},
        {"show", [](Value) { show(); }},
        {"spin", [](Value seconds) { launch(spin, static_cast<Word>(std::stod(seconds) * 1e9)); }},
        {"fault", [](Value) { launch(fill, reinterpret_cast<Word*>(8), size_t{1}); }},
        {"local", [](Value) { launch(use_local_memory, 0); }},
        {"assert", [](Value) { launch(use_local_memory, 1); }},
        {"cublas", [](Value) { start_library("libcublas", "cublasCreate_v2"); }},
        {"cudnn", [](Value) { start_library("libcudnn", "cudnnCreate"); }},
        {"cufft", [](Value) { start_library("libcufft", "cufftPlan1d", 1 << 20, kComplexToComplex, 1); }},
        {"nccl", [](Value) { start_library("libnccl", "ncclCommInitAll", 1, static_cast<int*>(nullptr)); }},
    };
  }

 private:
  template <class... Arguments>
  static void launch(void (*kernel)(Arguments...), Arguments... arguments) {
    check(cudaFree(nullptr));
    kernel<<<1, 1>>>(arguments...);
    finish_kernel();
  }

  void take(Value size, cudaError_t (*allocate)(void**, size_t)) {
    check(allocate(&held_.emplace_back(), mebibytes(size)));
    compute_on(held_.back(), mebibytes(size));
  }

  void free_all() {
    for (void* memory : std::exchange(held_, {})) check(cudaFree(memory));
  }

  static void show() {
    size_t free = 0;
    size_t total = 0;
    cudaDeviceProp device{};
    check(cudaMemGetInfo(&free, &total));
    check(cudaGetDeviceProperties(&device, 0));
    std::cout << "free " << (free >> 20U) << " total " << (total >> 20U) << " device " << (device.totalGlobalMem >> 20U)
              << std::endl;
  }

  std::vector<void*> held_;
};

}  // namespace
}  // namespace stand_in

int main(int argc, char** argv) {
  return stand_in::take_steps<stand_in::RuntimeWorkload>({argv + 1, argv + argc});
}
