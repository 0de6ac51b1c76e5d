// A program of CUDA's driver API, which finds its calls as the CUDA runtime does. It runs on the stand-in driver and on
// a real one. Sizes are in MiB.
#include <dlfcn.h>
#include <sys/wait.h>

#include <utility>

#include "steps.h"

namespace stand_in {
namespace {

using Address = std::uint64_t;

constexpr size_t kPage = 2U << 20U;
constexpr void* kNull = nullptr;

constexpr const char* kKernels = R"(.version 7.0
.target sm_50
.address_size 64
.visible .entry spin(.param .u64 length) {
  .reg .u64 end, now;
  .reg .pred early;
  ld.param.u64 end, [length];
  mov.u64 now, %globaltimer;
  add.u64 end, end, now;
again:
  mov.u64 now, %globaltimer;
  setp.lt.u64 early, now, end;
  @early bra again;
  ret;
}
.visible .entry fault(.param .u64 place) {
  .reg .u64 address;
  ld.param.u64 address, [place];
  st.global.u64 [address], address;
  ret;
}
)";

class DriverWorkload {
 public:
  DriverWorkload() {
    if (library_ == nullptr) throw std::runtime_error(dlerror());  // NOLINT(concurrency-mt-unsafe): there is one thread
  }

  Steps steps() {
    const auto taking = [this](void (DriverWorkload::*take)(size_t)) {
      return [this, take](Value size) { (this->*take)(opened(mebibytes(size))); };
    };
    return {
        {"by-symbol", [this](Value) { goes_by_symbol_ = true; }},  // only for plain memory
        {"per-thread", [this](Value) { look_up_flags_ = 2; }},
        {"device", [this](Value index) { use_device(std::stoi(index)); }},
        {"open", [this](Value) { opened(0); }},
        {"own-context", [this](Value) { create_context(); }},
        {"green-context", [this](Value) { enter_green_context(); }},  // only on the stand-in
        {"destroy", [this](Value) { end_context("cuCtxDestroy", context_); }},
        {"reset", [this](Value) { end_context("cuDevicePrimaryCtxReset", device_); }},
        {"take", taking(&DriverWorkload::take_plain)},
        {"pitched", taking(&DriverWorkload::take_pitched)},
        {"array", taking(&DriverWorkload::take_array)},
        {"managed", taking(&DriverWorkload::take_managed)},
        {"async", taking(&DriverWorkload::take_async)},
        {"pool", taking(&DriverWorkload::take_from_own_pool)},
        {"orphan", taking(&DriverWorkload::outlive_own_pool)},
        {"mapped", taking(&DriverWorkload::take_mapped)},
        {"graph", taking(&DriverWorkload::take_in_graph)},
        {"cached", taking(&DriverWorkload::take_or_empty_cache)},
        {"try", [this](Value size) { std::cout << try_plain(opened(mebibytes(size))) << std::endl; }},
        {"small", [this](Value count) { take_small(std::stoul(count)); }},  // of 1 KiB each
        {"part",
         [this](Value part) {
           take_plain(static_cast<size_t>(std::stod(part) * static_cast<double>(memory().first)) / 256 * 256);
         }},
        {"needs-free", [this](Value size) { skip_unless_free(mebibytes(size)); }},
        {"free", [this](Value) { free_all(); }},
        {"show", [this](Value) { show(); }},
        {"spin", [this](Value seconds) { launch("spin", static_cast<std::int64_t>(std::stod(seconds) * 1e9)); }},
        {"fault", [this](Value) { launch("fault", 8); }},
        {"churn", [this](Value) { churn(); }},
        {"time", [this](Value count) { time_allocations(std::stoi(count)); }},
        {"fork-on", [](Value file) { fork_in_thread(file); }},
    };
  }

 private:
  template <class... Arguments>
  auto find(const char* name) const {
    using LookUp = int (*)(const char*, void**, int, std::uint64_t, int*);
    void* found = goes_by_symbol_ ? dlsym(library_, (std::string(name) + "_v2").c_str()) : nullptr;
    if (found == nullptr && goes_by_symbol_) found = dlsym(library_, name);
    if (found == nullptr) {
      // At 11.3 a context is made with three arguments.
      const int version = std::string(name) == "cuCtxCreate" ? 11030 : 12000;
      reinterpret_cast<LookUp>(dlsym(library_, "cuGetProcAddress_v2"))(name, &found, version, look_up_flags_, nullptr);
    }
    if (found == nullptr) throw std::runtime_error(std::string("the driver lacks ") + name);
    return reinterpret_cast<int (*)(Arguments...)>(found);
  }

  static void check(const char* name, int result) {
    if (result != 0)
      throw std::runtime_error(name + (result == 2 ? ": CUDA_ERROR_OUT_OF_MEMORY" : " gave " + std::to_string(result)));
  }

  template <class... Arguments>
  void call(const char* name, Arguments... arguments) const {
    check(name, find<Arguments...>(name)(arguments...));
  }

  size_t opened(size_t size) {
    if (context_ != nullptr) return size;
    call("cuInit", 0U);
    call("cuDevicePrimaryCtxRetain", &context_, device_);
    call("cuCtxSetCurrent", context_);
    return size;
  }

  void use_device(int device) {
    device_ = device;
    context_ = nullptr;
  }

  void create_context() {
    call("cuInit", 0U);
    call("cuCtxCreate", &context_, 0U, device_);
  }

  void enter_green_context() {
    void* green = nullptr;
    opened(0);
    call("cuCtxFromGreenCtx", &green, kNull);
    call("cuCtxSetCurrent", green);
  }

  void end_context(const char* name, auto which) {
    call(name, which);
    context_ = nullptr;
    undo_.clear();
  }

  void keep(const char* name, auto... arguments) {
    undo_.emplace_back([=, this] { call(name, arguments...); });
  }

  void free_all() {
    for (const auto& undo : std::exchange(undo_, {})) undo();
    call("cuStreamSynchronize", kNull);
  }

  int try_plain(size_t size) {
    Address address = 0;
    const int result = find<Address*, size_t>("cuMemAlloc")(&address, size);
    if (result == 0) keep("cuMemFree", address);
    return result;
  }

  void take_plain(size_t size) { check("cuMemAlloc", try_plain(size)); }

  void take_small(size_t count) {
    for (opened(0); count > 0; --count) take_plain(1024);
  }

  // As PyTorch does.
  void take_or_empty_cache(size_t size) {
    if (try_plain(size) == 0) return;
    free_all();
    take_plain(size);
  }

  void take_pitched(size_t size) {
    Address address = 0;
    size_t pitch = 0;
    call("cuMemAllocPitch", &address, &pitch, size_t{1000}, size / 1024, 4U);
    keep("cuMemFree", address);
  }

  void take_array(size_t size) {
    const struct {
      size_t width;
      size_t height;
      int format = 0x20;
      unsigned channels = 1;
    } shape{16384, size / 16384 / sizeof(float)};
    void* array = nullptr;
    call("cuArrayCreate", &array, &shape);
    keep("cuArrayDestroy", array);
  }

  void take_managed(size_t size) {
    Address address = 0;
    call("cuMemAllocManaged", &address, size, 1U);
    keep("cuMemFree", address);
  }

  void take_async(size_t size) {
    Address address = 0;
    call("cuMemAllocAsync", &address, size, kNull);
    keep("cuMemFreeAsync", address, kNull);
  }

  // Pinned, with no handle to export, on the device. A pool's properties begin like those of physical memory.
  [[nodiscard]] std::array<int, 32> properties() const { return {1, 0, 1, device_}; }

  void take_from_own_pool(size_t size) {
    void* pool = nullptr;
    Address address = 0;
    call("cuMemPoolCreate", &pool, properties().data());
    call("cuMemAllocFromPoolAsync", &address, size, pool, kNull);
    keep("cuMemFreeAsync", address, kNull);
    keep("cuMemPoolDestroy", pool);
  }

  void outlive_own_pool(size_t size) {
    take_from_own_pool(size);
    undo_.back()();
    undo_.pop_back();
  }

  // In two blocks, which only their mappings keep, and which one call unmaps.
  void take_mapped(size_t size) {
    const size_t half = (size / 2 + kPage - 1) / kPage * kPage;
    Address address = 0;
    call("cuMemAddressReserve", &address, 2 * half, size_t{0}, Address{0}, std::uint64_t{0});
    for (const Address place : {address, address + half}) {
      std::uint64_t handle = 0;
      call("cuMemCreate", &handle, half, properties().data(), std::uint64_t{0});
      call("cuMemMap", place, half, size_t{0}, handle, std::uint64_t{0});
      call("cuMemRelease", handle);
    }
    keep("cuMemUnmap", address, 2 * half);
  }

  void take_in_graph(size_t size) {
    void* stream = nullptr;
    void* graph = nullptr;
    void* executable = nullptr;
    Address address = 0;
    call("cuStreamCreate", &stream, 0U);
    call("cuStreamBeginCapture", stream, 0);
    call("cuMemAllocAsync", &address, size, stream);
    call("cuStreamEndCapture", stream, &graph);
    call("cuGraphInstantiateWithFlags", &executable, graph, std::uint64_t{0});
    call("cuGraphLaunch", executable, stream);
    call("cuStreamSynchronize", stream);
  }

  // What is free, and the total.
  std::pair<size_t, size_t> memory() {
    std::pair<size_t, size_t> figures{opened(0), 0};
    call("cuMemGetInfo", &figures.first, &figures.second);
    return figures;
  }

  void show() {
    const auto [free, total] = memory();
    size_t of_device = 0;
    call("cuDeviceTotalMem", &of_device, device_);
    std::cout << "free " << (free >> 20U) << " total " << (total >> 20U) << " device " << (of_device >> 20U)
              << std::endl;
  }

  void skip_unless_free(size_t size) {
    if (memory().first < size) _exit(77);
  }

  void launch(const char* name, std::int64_t argument) {
    void* module = nullptr;
    void* kernel = nullptr;
    std::int64_t* arguments = &argument;
    opened(0);
    call("cuModuleLoadData", &module, kKernels);
    call("cuModuleGetFunction", &kernel, module, name);
    call("cuLaunchKernel", kernel, 1U, 1U, 1U, 1U, 1U, 1U, 0U, kNull, &arguments, kNull);
    call("cuStreamSynchronize", kNull);
  }

  void churn() {
    opened(0);
    on_four_threads([this] {
      Address plain = 0;
      Address pooled = 0;
      call("cuCtxSetCurrent", context_);
      call("cuMemAlloc", &plain, kPage);
      call("cuMemAllocAsync", &pooled, kPage, kNull);
      call("cuMemFree", plain);
      call("cuMemFreeAsync", pooled, kNull);
      void* pool = nullptr;
      call("cuMemPoolCreate", &pool, properties().data());
      call("cuMemAllocFromPoolAsync", &pooled, kPage, pool, kNull);
      call("cuStreamSynchronize", kNull);
      call("cuMemFreeAsync", pooled, kNull);
      call("cuMemPoolDestroy", pool);
    });
  }

  // Prints the nanoseconds of an allocation and its free, in the fastest of some rounds. They share a page that is
  // kept.
  void time_allocations(int count) {
    take_small(1);
    const auto allocate = find<Address*, size_t>("cuMemAlloc");
    const auto free = find<Address>("cuMemFree");
    auto least = std::chrono::steady_clock::duration::max();
    for (int round = 0; round < 20; ++round) {
      const auto began = std::chrono::steady_clock::now();
      Address address = 0;
      for (int i = 0; i < count; ++i) check("cuMemAlloc", allocate(&address, 512) + free(address));
      least = std::min(least, std::chrono::steady_clock::now() - began);
    }
    std::cout << std::chrono::nanoseconds(least).count() / count << std::endl;
  }

  // Once the file is there. The child ends at once, and then the file's name with ".forked" appears.
  static void fork_in_thread(Value file) {
    std::thread([file] {
      await(file);
      const pid_t child = fork();
      if (child == 0) _exit(0);
      waitpid(child, nullptr, 0);
      std::ofstream(file + ".forked") << child;
    }).detach();
  }

  void* library_ = dlopen("libcuda.so.1", RTLD_NOW);
  bool goes_by_symbol_ = false;
  std::uint64_t look_up_flags_ = 0;
  int device_ = 0;
  void* context_ = nullptr;
  std::vector<std::function<void()>> undo_;
};

}  // namespace
}  // namespace stand_in

int main(int argc, char** argv) {
  return stand_in::take_steps<stand_in::DriverWorkload>({argv + 1, argv + argc});
}
