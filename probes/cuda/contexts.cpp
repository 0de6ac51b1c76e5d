#include "probes/cuda/contexts.h"

#include <tuple>

#include "probes/cuda/memory.h"
#include "probes/runtime.h"

namespace testberth::probe::cuda {
namespace {

struct Entry {
  OpenContext context;
  bool is_own = false;  // made by cuCtxCreate, so it is not its device's primary one
};

Registry<Entry> contexts;

Entry* entry_of(Context handle) {
  return contexts.find([handle](const Entry& entry) { return entry.context.handle == handle; });
}

bool has_context(const Card* card) {
  const Guard guard;
  return contexts.find([card](const Entry& entry) { return entry.context.card == card; }) != nullptr;
}

// With the allowance claimed. Two threads may come with the same context.
void open(const Entry& opened) {
  Entry* entry = nullptr;
  {
    const Guard guard;
    entry = entry_of(opened.context.handle) == nullptr ? contexts.add() : nullptr;
    if (entry != nullptr) *entry = opened;
  }
  Meter& meter = opened.context.card->meter();
  entry != nullptr ? meter.opened(Api::kCuda, {meter.allowance(Api::kCuda), false})
                   : meter.freed(meter.allowance(Api::kCuda));
}

// Forgets the context that matches, and returns it.
Entry take(auto matches) {
  const Guard guard;
  const Entry* entry = contexts.find(matches);
  const Entry taken = entry == nullptr ? Entry() : *entry;
  if (entry != nullptr) contexts.remove(entry);
  return taken;
}

void close(const OpenContext& context) {
  if (context.card == nullptr) return;
  free_all_in(context.handle);
  context.card->meter().closed({context.card->meter().allowance(Api::kCuda), false});
}

Result make(Context* made, Ordinal ordinal, bool is_own, auto ask_driver) {
  Card* card = Card::of(ordinal);
  if (card == nullptr) return ask_driver();
  Meter& meter = card->meter();
  meter.claim(meter.allowance(Api::kCuda));
  const Result result = ask_driver();
  if (result == kSuccess) {
    open({{*made, card}, is_own});
  } else {
    meter.failed(meter.allowance(Api::kCuda), result == kOutOfMemory);
  }
  return result;
}

bool is_primary_active(Ordinal ordinal) {
  unsigned flags = 0;
  int is_active = 0;
  return driver.cuDevicePrimaryCtxGetState(ordinal, &flags, &is_active) == kSuccess && is_active != 0;
}

Result retain_primary(Context* made, Ordinal ordinal) {
  const auto ask_driver = [&] { return driver.cuDevicePrimaryCtxRetain(made, ordinal); };
  return is_primary_active(ordinal) ? ask_driver() : make(made, ordinal, false, ask_driver);
}

template <auto kCall>
Result release_primary(Ordinal ordinal) {
  const Result result = (driver.*kCall)(ordinal);
  const auto is_it = [&](const Entry& entry) { return !entry.is_own && entry.context.card->ordinal() == ordinal; };
  if (result == kSuccess && !is_primary_active(ordinal)) close(take(is_it).context);
  return result;
}

// In every version, the device comes last.
template <auto kCall, class... Rest>
Result create(Context* made, Rest... rest) {
  const Ordinal ordinal = std::get<sizeof...(Rest) - 1>(std::tuple(rest...));
  return make(made, ordinal, true, [&] { return (driver.*kCall)(made, rest...); });
}

// Forgotten first, because another thread's new context may get the same handle as soon as the driver has it back.
template <auto kCall>
Result destroy(Context handle) {
  const Entry entry = take([handle](const Entry& known) { return known.context.handle == handle; });
  const Result result = (driver.*kCall)(handle);
  if (result == kSuccess) {
    close(entry.context);
  } else if (entry.context.card != nullptr) {
    const Guard guard;
    if (Entry* again = contexts.add()) *again = entry;
  }
  return result;
}

}  // namespace

Card* card_of(Context context) {
  const Guard guard;
  const Entry* entry = entry_of(context);
  return entry == nullptr ? nullptr : entry->context.card;
}

OpenContext current_context() {
  OpenContext current;
  if (driver.cuCtxGetCurrent(&current.handle) != kSuccess || current.handle == nullptr) return {};
  current.card = card_of(current.handle);
  Ordinal ordinal = 0;
  if (current.card != nullptr || driver.cuCtxGetDevice(&ordinal) != kSuccess) return current;
  current.card = Card::of(ordinal);
  // The runtime may make its context unseen. Any further one is a green context, which is a part of the first.
  if (current.card == nullptr || has_context(current.card)) return current;
  current.card->meter().claim(current.card->meter().allowance(Api::kCuda));
  open({current});
  return current;
}

void intercept_contexts(Calls& hooks) {
  hooks.cuDevicePrimaryCtxRetain = retain_primary;
  hooks.cuDevicePrimaryCtxRelease = release_primary<&Calls::cuDevicePrimaryCtxRelease>;
  hooks.cuDevicePrimaryCtxRelease_v2 = release_primary<&Calls::cuDevicePrimaryCtxRelease_v2>;
  hooks.cuDevicePrimaryCtxReset = release_primary<&Calls::cuDevicePrimaryCtxReset>;
  hooks.cuDevicePrimaryCtxReset_v2 = release_primary<&Calls::cuDevicePrimaryCtxReset_v2>;
  hooks.cuCtxCreate_v2 = create<&Calls::cuCtxCreate_v2>;
  hooks.cuCtxCreate_v3 = create<&Calls::cuCtxCreate_v3>;
  hooks.cuCtxCreate_v4 = create<&Calls::cuCtxCreate_v4>;
  hooks.cuCtxDestroy = destroy<&Calls::cuCtxDestroy>;
  hooks.cuCtxDestroy_v2 = destroy<&Calls::cuCtxDestroy_v2>;
}

void forget_contexts() {
  contexts = {};
}

}  // namespace testberth::probe::cuda
