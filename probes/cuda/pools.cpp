#include "probes/cuda/pools.h"

#include <sched.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "probes/cuda/contexts.h"
#include "probes/cuda/memory.h"
#include "probes/runtime.h"
#include "probes/view.h"

namespace testberth::probe::cuda {
namespace {

constexpr std::int64_t kPoolStep = 16 * kPage;

struct PoolEntry {
  Pool handle = nullptr;  // null once it is destroyed, after which the entry serves for another
  Card* card = nullptr;   // null for one that is not on a device, or that is another process's
  std::int64_t counted = 0;
};

Registry<PoolEntry> pools;  // none is ever removed, so the list can be walked while it grows
std::atomic<int> askers = 0;
std::array<std::atomic<std::int64_t>, kMostDevices> counted_for_graphs;

PoolEntry* pool_entry_of(Pool handle) {
  return pools.find([handle](const PoolEntry& entry) { return entry.handle == handle; });
}

void note_pool(Pool handle, Card* card) {
  const Guard guard;
  if (pool_entry_of(handle) != nullptr) return;
  PoolEntry* entry = pool_entry_of(nullptr);
  if (entry == nullptr) entry = pools.add();
  if (entry != nullptr) *entry = {handle, card};
}

// Another thread may destroy the pool at any time, and then waits for those that are asking about one.
std::int64_t attribute_of(Pool pool, int attribute) {
  {
    const Guard guard;
    if (pool_entry_of(pool) == nullptr) return 0;
    ++askers;
  }
  std::uint64_t value = 0;
  driver.cuMemPoolGetAttribute(pool, attribute, &value);
  --askers;
  return bounded_size(value);
}

// By how much the pool has grown since it was last counted.
std::int64_t growth_of(Pool pool) {
  const RelaxedCapture relaxed;
  const std::int64_t reserved = attribute_of(pool, kPoolReservedAttribute);
  const Guard guard;
  PoolEntry* entry = pool_entry_of(pool);
  return entry == nullptr ? 0 : reserved - std::exchange(entry->counted, reserved);
}

PoolEntry copy_of(Pool pool) {
  const Guard guard;
  const PoolEntry* entry = pool_entry_of(pool);
  return entry == nullptr ? PoolEntry() : *entry;
}

void recount(const PoolEntry& pool) {
  if (pool.handle == nullptr || pool.card == nullptr) return;
  const std::int64_t growth = growth_of(pool.handle);
  pool.card->meter().resize(growth);
  if (growth < 0) pool.card->note_free();
}

// A pool that no hook saw being made is a device's default one, or else imported.
Card* owner_of(Pool pool) {
  if (const PoolEntry known = copy_of(pool); known.handle != nullptr) return known.card;
  Card* card = nullptr;
  int count = 0;
  driver.cuDeviceGetCount(&count);
  for (Ordinal ordinal = 0; ordinal < count && card == nullptr; ++ordinal) {
    Pool own = nullptr;
    if (driver.cuDeviceGetDefaultMemPool(&own, ordinal) == kSuccess && own == pool) card = Card::of(ordinal);
  }
  note_pool(pool, card);
  return card;
}

// The pool that serves the stream's device now.
Pool pool_for(Stream stream) {
  Context context = nullptr;
  Pool pool = nullptr;
  const Card* card = driver.cuStreamGetCtx(stream, &context) == kSuccess ? card_of(context) : nullptr;
  if (card == nullptr) card = current_context().card;
  if (card != nullptr && driver.cuDeviceGetMemPool(&pool, card->ordinal()) == kSuccess)
    note_pool(pool, Card::of(card->ordinal()));
  return pool;
}

// While a graph is captured, an allocation is only a node of it.
bool is_capturing(Stream stream) {
  int status = 0;
  return driver.cuStreamIsCapturing(stream, &status) != kSuccess || status != 0;
}

// `pool` is null for the stream's own.
Result allocate(const Address* made, size_t size, Pool pool, Stream stream, auto ask_driver) {
  Card* card = nullptr;
  std::int64_t lacking = 0;
  if (!is_capturing(stream)) {
    const RelaxedCapture relaxed;
    if (pool == nullptr) pool = pool_for(stream);
    card = pool == nullptr ? nullptr : owner_of(pool);
    if (card != nullptr)
      lacking =
          bounded_size(size) + attribute_of(pool, kPoolUsedAttribute) - attribute_of(pool, kPoolReservedAttribute);
  }
  if (card == nullptr) return ask_driver();
  return card->allocate(size, rounded_up(std::max<std::int64_t>(lacking, 0), kPoolStep), ask_driver, [&] {
    note_in_pool(*made, size, pool, card);
    return growth_of(pool);
  });
}

// To a call with the suffix _ptsz, the null stream is the thread's own.
template <bool kIsPerThread>
Stream meant_by(Stream stream) {
  return kIsPerThread && stream == nullptr ? std::bit_cast<Stream>(kPerThreadStream) : stream;
}

template <auto kCall, bool kIsPerThread>
Result allocate_async(Address* made, size_t size, Stream stream) {
  return allocate(made, size, nullptr, meant_by<kIsPerThread>(stream),
                  [&] { return (driver.*kCall)(made, size, stream); });
}

template <auto kCall, bool kIsPerThread>
Result allocate_from(Address* made, size_t size, Pool pool, Stream stream) {
  const auto ask_driver = [&] { return (driver.*kCall)(made, size, pool, stream); };
  return pool == nullptr ? ask_driver() : allocate(made, size, pool, meant_by<kIsPerThread>(stream), ask_driver);
}

Result create(Pool* made, const Whereabouts* where) {
  const Result result = driver.cuMemPoolCreate(made, where);
  if (result == kSuccess) note_pool(*made, where->is_on_device() ? Card::of(where->location) : nullptr);
  return result;
}

Result trim(Pool pool, size_t kept) {
  const Result result = driver.cuMemPoolTrimTo(pool, kept);
  recount(copy_of(pool));
  return result;
}

Result destroy(Pool pool) {
  PoolEntry taken;
  {
    const Guard guard;
    if (PoolEntry* entry = pool_entry_of(pool)) taken = std::exchange(*entry, {});
  }
  while (askers > 0) sched_yield();
  const Result result = driver.cuMemPoolDestroy(pool);
  if (taken.card != nullptr) taken.card->meter().resize((result == kSuccess ? outlive(pool) : 0) - taken.counted);
  if (result != kSuccess) recount({pool, owner_of(pool)});  // a default pool cannot be destroyed
  return result;
}

void recount_graphs(const Card* card) {
  if (card == nullptr) return;
  std::uint64_t reserved = 0;
  const RelaxedCapture relaxed;
  if (driver.cuDeviceGetGraphMemAttribute(card->ordinal(), kGraphReservedAttribute, &reserved) != kSuccess) return;
  const std::int64_t now = bounded_size(reserved);
  card->meter().resize(now - counted_for_graphs[static_cast<size_t>(card->ordinal())].exchange(now));
}

// What a graph takes is not known beforehand, so it is counted and cannot be held.
template <auto kCall>
Result start_graph(void* graph, Stream stream) {
  const Result result = (driver.*kCall)(graph, stream);
  const Card* card = current_context().card;
  if (result == kOutOfMemory && card != nullptr) card->meter().refused(0);
  recount_graphs(card);
  return result;
}

Result trim_graphs(Ordinal ordinal) {
  const Result result = driver.cuDeviceGraphMemTrim(ordinal);
  if (result == kSuccess) recount_graphs(Card::of(ordinal));
  return result;
}

}  // namespace

void intercept_pools(Calls& hooks) {
  hooks.cuMemAllocAsync = allocate_async<&Calls::cuMemAllocAsync, false>;
  hooks.cuMemAllocAsync_ptsz = allocate_async<&Calls::cuMemAllocAsync_ptsz, true>;
  hooks.cuMemAllocFromPoolAsync = allocate_from<&Calls::cuMemAllocFromPoolAsync, false>;
  hooks.cuMemAllocFromPoolAsync_ptsz = allocate_from<&Calls::cuMemAllocFromPoolAsync_ptsz, true>;
  hooks.cuMemPoolCreate = create;
  hooks.cuMemPoolTrimTo = trim;
  hooks.cuMemPoolDestroy = destroy;
  hooks.cuGraphUpload = start_graph<&Calls::cuGraphUpload>;
  hooks.cuGraphUpload_ptsz = start_graph<&Calls::cuGraphUpload_ptsz>;
  hooks.cuGraphLaunch = start_graph<&Calls::cuGraphLaunch>;
  hooks.cuGraphLaunch_ptsz = start_graph<&Calls::cuGraphLaunch_ptsz>;
  hooks.cuDeviceGraphMemTrim = trim_graphs;
}

void recount_pools() {
  lock_tables();
  pools.for_each([](const PoolEntry pool) {
    unlock_tables();
    if (pool.counted > 0) recount(pool);
    lock_tables();
  });
  unlock_tables();
}

void forget_pools() {
  pools = {};
  askers = 0;
  for (auto& counted : counted_for_graphs) counted = 0;
}

}  // namespace testberth::probe::cuda
