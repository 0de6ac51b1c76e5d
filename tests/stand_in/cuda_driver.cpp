// A libcuda.so.1 for the stand-in GPUs, by the words of NVIDIA's cuda.h. It shares no declaration with the product.
// Memory is counted and not backed, and a kernel does only what its name says. The CUDA runtime cannot run on it, for
// that needs the driver's private tables. The sizes of a context, a page and a pool's step are guesses.
#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <list>
#include <map>
#include <memory>
#include <thread>
#include <utility>

#include "cuda_devices.h"

namespace stand_in {
namespace {

enum Code : int {
  kOk = 0,
  kBadValue = 1,
  kNoMemory = 2,
  kNotStarted = 3,
  kStub = 34,
  kNoDevice = 100,
  kBadDevice = 101,
  kNoContext = 201,
  kIllegalAddress = 700
};

using Address = std::uint64_t;

constexpr std::uint64_t kPage = 2U << 20U;
constexpr std::uint64_t kPoolStep = 32U << 20U;

std::uint64_t whole(std::uint64_t size, std::uint64_t step) {
  return (size + step - 1) / step * step;
}

struct Device;

struct Context {
  Device* device = nullptr;
  int references = 0;
  Address open_page = 0;  // where small allocations go, up to `open_page_end`
  Address open_page_end = 0;
};

struct Pool {
  Device* device = nullptr;
  std::uint64_t reserved = 0;
  std::uint64_t used = 0;
  std::uint64_t threshold = 0;
  bool is_destroyed = false;
};

struct Device {
  explicit Device(size_t number) : gpu(number), memory(number, true) {}

  size_t gpu;
  SharedMemory memory;
  Context primary{this};
  Pool pool{this};
  std::uint64_t for_graphs = 0;
};

// Its memory goes back with the last address, handle or mapping that leads to it.
struct Block {
  Block(Device& owner, std::uint64_t bytes, bool managed) : device(owner), size(bytes), is_managed(managed) {}
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block() { device.memory.give_back(size, is_managed); }

  Device& device;
  std::uint64_t size;
  bool is_managed;
};

struct Allocation {
  std::shared_ptr<Block> block;
  Context* context = nullptr;
  Pool* pool = nullptr;
  std::uint64_t size = 0;
};

struct Driver {
  std::mutex mutex;
  std::vector<std::unique_ptr<Device>> devices;
  std::list<Context> contexts;
  std::list<Pool> pools;
  std::map<Address, Allocation> allocations;  // mappings and arrays too
  std::multimap<std::uint64_t, std::shared_ptr<Block>> handles;
  Address next_address = Address{0x7f} << 40U;
  bool is_capturing = false;
  std::uint64_t captured = 0;
  std::chrono::nanoseconds queued{};
  Code sticky = kOk;
};

// Never destroyed: programs call the driver from their own exit handlers.
Driver& driver() {
  static auto* const kDriver = new Driver;
  return *kDriver;
}

thread_local Context* current = nullptr;

Address new_range(std::uint64_t size) {
  return std::exchange(driver().next_address, driver().next_address + whole(size, kPage));
}

std::shared_ptr<Block> take(Device& device, std::uint64_t size, bool is_managed = false) {
  return device.memory.take(size, is_managed) ? std::make_shared<Block>(device, size, is_managed) : nullptr;
}

int on_device(int ordinal, auto act) {
  const std::scoped_lock lock(driver().mutex);
  if (driver().devices.empty()) return kNotStarted;
  const auto index = static_cast<size_t>(ordinal);
  return index < driver().devices.size() ? act(*driver().devices[index]) : kBadDevice;
}

int in_context(auto act) {
  const std::scoped_lock lock(driver().mutex);
  if (driver().sticky != kOk) return driver().sticky;
  return current == nullptr || current->references == 0 ? kNoContext : act(*current->device);
}

Code set(auto* place, auto value) {
  *place = static_cast<std::remove_reference_t<decltype(*place)>>(std::move(value));
  return kOk;
}

Code open(Context& context, Context** made) {
  if (context.references == 0 && !context.device->memory.take(kCudaContextCost)) return kNoMemory;
  ++context.references;
  return set(made, &context);
}

Code close(Context& context) {
  if (std::exchange(context.references, 0) == 0) return kOk;
  context.device->memory.give_back(kCudaContextCost);
  std::erase_if(driver().allocations, [&](const auto& entry) { return entry.second.context == &context; });
  return kOk;
}

Code allocate(Address* made, std::uint64_t size, bool is_managed = false) {
  if (size == 0) return kBadValue;
  auto& allocations = driver().allocations;
  const bool is_small = size <= kPage / 2 && !is_managed;
  const auto neighbour = allocations.lower_bound(current->open_page_end - kPage);
  if (is_small && current->open_page + size <= current->open_page_end && neighbour != allocations.end() &&
      neighbour->first < current->open_page_end) {
    *made = std::exchange(current->open_page, current->open_page + whole(size, 512));
    allocations[*made] = neighbour->second;
    return kOk;
  }
  auto block = take(*current->device, whole(size, kPage), is_managed);
  if (!block) return kNoMemory;
  allocations[*made = new_range(size)] = {std::move(block), current};
  if (is_small) {
    current->open_page = *made + whole(size, 512);
    current->open_page_end = *made + kPage;
  }
  return kOk;
}

Code allocate_from(Pool& pool, Address* made, std::uint64_t size) {
  if (driver().is_capturing) {
    driver().captured += whole(size, kPoolStep);
    return set(made, new_range(size));
  }
  const std::uint64_t needed = std::max(whole(pool.used + size, kPoolStep), pool.reserved);
  if (!pool.device->memory.take(needed - pool.reserved)) return kNoMemory;
  pool.reserved = needed;
  pool.used += size;
  driver().allocations[*made = new_range(size)] = {.pool = &pool, .size = size};
  return kOk;
}

Code release(Address address) {
  const auto freed = driver().allocations.extract(address);
  if (freed && freed.mapped().pool != nullptr) freed.mapped().pool->used -= freed.mapped().size;
  return freed || address == 0 ? kOk : kBadValue;
}

Code trim(Pool& pool, std::uint64_t kept) {
  const std::uint64_t left = kept >= pool.reserved ? pool.reserved : whole(std::max(kept, pool.used), kPoolStep);
  pool.device->memory.give_back(std::exchange(pool.reserved, left) - left);
  return kOk;
}

int synchronise() {
  std::chrono::nanoseconds queued{};
  const int result = in_context([&](Device& device) {
    queued = std::exchange(driver().queued, {});
    for (Pool& pool : driver().pools) trim(pool, pool.threshold);
    return trim(device.pool, device.pool.threshold);
  });
  std::this_thread::sleep_for(queued);
  return result;
}

// Physical memory's and a pool's properties both have their device at this offset.
int device_in(const void* properties) {
  int ordinal = 0;
  std::memcpy(&ordinal, static_cast<const char*>(properties) + 12, sizeof ordinal);
  return ordinal;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,*-macro-parentheses): CUDA's names
extern "C" {

#define ALSO(other, name, parameters, arguments) \
  int other parameters {                         \
    return name arguments;                       \
  }
#define UNSUPPORTED(name) \
  int name() {            \
    return 801;           \
  }

int cuInit(unsigned /*flags*/) {
  if (has_quirk("stub")) return kStub;
  const std::scoped_lock lock(driver().mutex);
  for (const size_t gpu : driver().devices.empty() ? visible_gpus() : std::vector<size_t>())
    driver().devices.push_back(std::make_unique<Device>(gpu));
  return driver().devices.empty() ? kNoDevice : kOk;
}
int cuDriverGetVersion(int* version) {
  return has_quirk("stub") ? kStub : set(version, 13000);
}
int cuDeviceGetCount(int* count) {
  return on_device(0, [&](Device&) { return set(count, driver().devices.size()); });
}
int cuDeviceTotalMem_v2(size_t* total, int ordinal) {
  return on_device(ordinal, [&](Device& device) { return set(total, capacity(device.gpu)); });
}
int cuDeviceGetUuid_v2(std::array<std::uint8_t, 16>* uuid, int ordinal) {
  return on_device(ordinal, [&](Device& device) { return set(uuid, uuid_of(device.gpu)); });
}
int cuDeviceGetName(char* name, int size, int ordinal) {
  return on_device(ordinal, [&](Device& device) {
    return set(name + name_of(device.gpu).copy(name, static_cast<size_t>(size) - 1), '\0');
  });
}
int cuDeviceGetAttribute(int* value, int attribute, int ordinal) {
  return on_device(ordinal, [&](Device& device) {
    return set(value, attribute == 33                           ? 0xa0 + device.gpu
                      : attribute == 18 && has_quirk("unified") ? 1
                                                                : 0);  // its bus; integrated
  });
}
int cuMemGetInfo_v2(size_t* free, size_t* total) {
  return in_context(
      [&](Device& device) { return set(free, (*total = capacity(device.gpu)) - device.memory.use().all); });
}

int cuDevicePrimaryCtxRetain(Context** made, int ordinal) {
  return on_device(ordinal, [&](Device& device) { return open(device.primary, made); });
}
int cuDevicePrimaryCtxRelease_v2(int ordinal) {
  return on_device(ordinal, [](Device& device) {
    Context& primary = device.primary;
    return primary.references > 1 ? set(&primary.references, primary.references - 1) : close(primary);
  });
}
int cuDevicePrimaryCtxReset_v2(int ordinal) {
  return on_device(ordinal, [](Device& device) { return close(device.primary); });
}
int cuDevicePrimaryCtxGetState(int ordinal, unsigned* flags, int* is_active) {
  *flags = 0;
  return on_device(ordinal, [&](Device& device) { return set(is_active, device.primary.references > 0); });
}
int cuCtxCreate_v2(Context** made, unsigned /*flags*/, int ordinal) {
  return on_device(ordinal, [&](Device& device) {
    const Code result = open(driver().contexts.emplace_back(Context{&device}), made);
    return result == kOk ? set(&current, *made) : result;
  });
}
int cuCtxDestroy_v2(Context* context) {
  return on_device(0, [&](Device&) { return close(*context); });
}
int cuCtxFromGreenCtx(Context** made, void* /*green*/) {
  return in_context([&](Device& device) { return set(made, &driver().contexts.emplace_back(Context{&device, 1})); });
}
int cuCtxSetCurrent(Context* context) {
  return set(&current, context);
}
int cuCtxGetCurrent(Context** context) {
  return set(context, current);
}
int cuStreamGetCtx(void* /*stream*/, Context** context) {
  return set(context, current);
}
int cuCtxGetDevice(int* ordinal) {
  return in_context([&](Device& device) {
    const auto& all = driver().devices;
    return set(ordinal, std::ranges::find(all, &device, &std::unique_ptr<Device>::get) - all.begin());
  });
}
ALSO(cuDevicePrimaryCtxRelease, cuDevicePrimaryCtxRelease_v2, (int ordinal), (ordinal))
ALSO(cuDevicePrimaryCtxReset, cuDevicePrimaryCtxReset_v2, (int ordinal), (ordinal))
ALSO(cuCtxDestroy, cuCtxDestroy_v2, (Context * context), (context))
ALSO(cuCtxCreate_v3, cuCtxCreate_v2, (Context * *made, void*, int, unsigned flags, int ordinal), (made, flags, ordinal))
ALSO(cuCtxCreate_v4, cuCtxCreate_v2, (Context * *made, void*, unsigned flags, int ordinal), (made, flags, ordinal))

int cuMemAlloc_v2(Address* made, size_t size) {
  return in_context([&](Device&) { return allocate(made, size); });
}
int cuMemAllocManaged(Address* made, size_t size, unsigned /*flags*/) {
  return in_context([&](Device&) { return allocate(made, size, true); });
}
int cuMemAllocPitch_v2(Address* made, size_t* pitch, size_t width, size_t height, unsigned /*element*/) {
  return in_context([&](Device&) { return allocate(made, (*pitch = whole(width, 512)) * height); });
}
int cuMemFree_v2(Address address) {
  return in_context([&](Device&) { return release(address); });
}
// Only of one channel of floats.
int cuArrayCreate_v2(Address* made, const std::array<size_t, 2>* extent) {
  return in_context([&](Device&) { return allocate(made, (*extent)[0] * (*extent)[1] * sizeof(float)); });
}
ALSO(cuArrayDestroy, cuMemFree_v2, (Address array), (array))
UNSUPPORTED(cuArray3DCreate_v2)
UNSUPPORTED(cuMipmappedArrayCreate)
UNSUPPORTED(cuMipmappedArrayDestroy)

int cuMemAllocAsync(Address* made, size_t size, void* /*stream*/) {
  return in_context([&](Device& device) { return allocate_from(device.pool, made, size); });
}
int cuMemAllocFromPoolAsync(Address* made, size_t size, Pool* pool, void* /*stream*/) {
  return in_context([&](Device&) { return allocate_from(*pool, made, size); });
}
int cuDeviceGetMemPool(Pool** pool, int ordinal) {
  return on_device(ordinal, [&](Device& device) { return set(pool, &device.pool); });
}
int cuMemPoolCreate(Pool** made, const void* properties) {
  return on_device(device_in(properties),
                   [&](Device& device) { return set(made, &driver().pools.emplace_back(Pool{&device})); });
}
int cuMemPoolTrimTo(Pool* pool, size_t kept) {
  return on_device(0, [&](Device&) { return trim(*pool, kept); });
}
int cuMemPoolSetAttribute(Pool* pool, int attribute, const std::uint64_t* value) {
  return attribute == 4 ? set(&pool->threshold, *value) : kBadValue;
}
int cuMemPoolGetAttribute(const Pool* pool, int attribute, std::uint64_t* value) {
  return on_device(0, [&](Device&) {
    if (pool->is_destroyed) std::abort();  // a real driver would read memory that it has freed
    return attribute == 5 ? set(value, pool->reserved) : attribute == 7 ? set(value, pool->used) : kBadValue;
  });
}
ALSO(cuMemAllocAsync_ptsz, cuMemAllocAsync, (Address * made, size_t size, void* stream), (made, size, stream))
ALSO(cuMemAllocFromPoolAsync_ptsz, cuMemAllocFromPoolAsync, (Address * made, size_t size, Pool* pool, void* stream),
     (made, size, pool, stream))
ALSO(cuMemFreeAsync, cuMemFree_v2, (Address address, void*), (address))
ALSO(cuMemFreeAsync_ptsz, cuMemFree_v2, (Address address, void*), (address))
ALSO(cuDeviceGetDefaultMemPool, cuDeviceGetMemPool, (Pool * *pool, int ordinal), (pool, ordinal))
int cuMemPoolDestroy(Pool* pool) {
  return on_device(0, [&](Device&) {
    pool->is_destroyed = true;
    return trim(*pool, 0);
  });
}

// There is one stream and one graph.
int cuStreamCreate(void** made, unsigned /*flags*/) {
  return set(made, &driver());
}
int cuStreamBeginCapture_v2(void* /*stream*/, int /*mode*/) {
  return in_context([](Device&) { return set(&driver().is_capturing, true); });
}
int cuStreamEndCapture(void* /*stream*/, void** /*graph*/) {
  return in_context([](Device&) { return set(&driver().is_capturing, false); });
}
int cuStreamIsCapturing(void* /*stream*/, int* status) {
  return in_context([&](Device&) { return set(status, driver().is_capturing); });
}
int cuThreadExchangeStreamCaptureMode(int* mode) {
  thread_local int own = 0;
  return set(mode, std::exchange(own, *mode));
}
int cuGraphInstantiateWithFlags(void** made, void* /*graph*/, std::uint64_t /*flags*/) {
  return set(made, &driver());
}
int cuGraphLaunch(void* /*graph*/, void* /*stream*/) {
  return in_context([](Device& device) {
    return device.memory.take(driver().captured)
               ? set(&device.for_graphs, device.for_graphs + std::exchange(driver().captured, 0))
               : kNoMemory;
  });
}
int cuDeviceGetGraphMemAttribute(int ordinal, int attribute, std::uint64_t* value) {
  return on_device(ordinal, [&](Device& device) { return attribute == 2 ? set(value, device.for_graphs) : kBadValue; });
}
ALSO(cuGraphLaunch_ptsz, cuGraphLaunch, (void* graph, void* stream), (graph, stream))
UNSUPPORTED(cuGraphUpload)
UNSUPPORTED(cuGraphUpload_ptsz)
UNSUPPORTED(cuDeviceGraphMemTrim)

int cuMemAddressReserve(Address* made, size_t size, size_t /*alignment*/, Address /*wish*/, std::uint64_t /*flags*/) {
  return on_device(0, [&](Device&) { return set(made, new_range(size)); });
}
// A handle that has been released is used again at once.
int cuMemCreate(std::uint64_t* made, size_t size, const void* properties, std::uint64_t /*flags*/) {
  return on_device(device_in(properties), [&](Device& device) {
    if (size == 0 || size % kPage != 0) return kBadValue;
    auto block = take(device, size);
    if (!block) return kNoMemory;
    for (*made = 1; driver().handles.contains(*made);) ++*made;
    driver().handles.emplace(*made, std::move(block));
    return kOk;
  });
}
int cuMemRelease(std::uint64_t handle) {
  return on_device(0, [&](Device&) { return driver().handles.extract(handle) ? kOk : kBadValue; });
}
int cuMemMap(Address address, size_t size, size_t /*offset*/, std::uint64_t handle, std::uint64_t /*flags*/) {
  return on_device(0, [&](Device&) {
    const auto held = driver().handles.find(handle);
    return held == driver().handles.end()
               ? kBadValue
               : set(&driver().allocations[address], Allocation{.block = held->second, .size = size});
  });
}
int cuMemUnmap(Address address, size_t size) {
  return on_device(0, [&](Device&) {
    auto& all = driver().allocations;
    all.erase(all.lower_bound(address), all.lower_bound(address + size));
    return kOk;
  });
}
UNSUPPORTED(cuMemRetainAllocationHandle)

int cuModuleLoadData(void** made, const void* /*image*/) {
  return set(made, &driver());
}
int cuModuleGetFunction(const char** kernel, void* /*module*/, const char* name) {
  return set(kernel, name);
}
// "spin" takes as many nanoseconds as its argument says. Any other writes where it may not.
int cuLaunchKernel(const char* kernel, unsigned /*x*/, unsigned /*y*/, unsigned /*z*/, unsigned /*width*/,
                   unsigned /*height*/, unsigned /*depth*/, unsigned /*shared*/, void* /*stream*/,
                   std::int64_t** arguments, void** /*extra*/) {
  return in_context([&](Device&) {
    return std::strcmp(kernel, "spin") == 0 ? set(&driver().queued, *arguments[0])
                                            : set(&driver().sticky, kIllegalAddress);
  });
}
ALSO(cuCtxSynchronize, synchronise, (), ())
ALSO(cuCtxSynchronize_v2, synchronise, (), ())
ALSO(cuStreamSynchronize, synchronise, (), ())
ALSO(cuStreamSynchronize_ptsz, synchronise, (), ())
UNSUPPORTED(cuEventSynchronize)
UNSUPPORTED(cuMemcpy)
UNSUPPORTED(cuMemcpy_ptds)
UNSUPPORTED(cuMemcpyDtoH_v2)
UNSUPPORTED(cuMemcpyDtoH_v2_ptds)

// As for CUDA 11.3, whatever version is asked: the second variant where there is one, and with flag 2 its twin for a
// stream in each thread.
int cuGetProcAddress(const char* name, void** found, int /*version*/, std::uint64_t flags) {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&driver), &self);
  void* library = dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  *found = nullptr;
  for (const char* suffix : {flags == 2 ? "_ptsz" : "_v2", "_v2", ""}) {
    if (*found == nullptr) *found = dlsym(library, (std::string(name) + suffix).c_str());
  }
  return *found == nullptr ? 500 : kOk;
}
ALSO(cuGetProcAddress_v2, cuGetProcAddress, (const char* name, void** found, int version, std::uint64_t flags, int*),
     (name, found, version, flags))
}
// NOLINTEND(readability-identifier-naming,*-macro-parentheses)

}  // namespace stand_in
