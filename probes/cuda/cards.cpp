#include "probes/cuda/cards.h"

#include <algorithm>

#include "probes/cuda/contexts.h"
#include "probes/runtime.h"
#include "probes/view.h"

namespace testberth::probe::cuda {
namespace {

std::atomic<bool> is_counting = false;
std::array<Card, kMostDevices> cards;
std::array<std::atomic<bool>, kMostDevices> is_attached;

std::uint64_t attribute_of(Ordinal ordinal, int attribute) {
  int value = 0;
  driver.cuDeviceGetAttribute(&value, attribute, ordinal);
  return static_cast<std::uint64_t>(value);
}

Meter* attach(Ordinal ordinal) {
  DeviceFacts facts{.api = Api::kCuda};
  size_t bytes = 0;
  if (driver.cuDeviceTotalMem_v2(&bytes, ordinal) != kSuccess) return nullptr;
  facts.bytes = bounded_size(bytes);
  driver.cuDeviceGetName(facts.name.data(), static_cast<int>(facts.name.size()) - 1, ordinal);
  driver.cuDeviceGetUuid_v2(&facts.uuid, ordinal);
  facts.pci = pci_address(attribute_of(ordinal, kPciDomainAttribute), attribute_of(ordinal, kPciBusAttribute),
                          attribute_of(ordinal, kPciDeviceAttribute), 0);
  facts.shares_host_memory = attribute_of(ordinal, kIntegratedAttribute) != 0;
  return Meter::for_device(facts);
}

// Pools take a round part of what is free, and align that down to some bytes or either way to a page.
bool is_round_part(std::int64_t size, std::int64_t whole) {
  const std::int64_t percent = (100 * size + whole / 2) / whole;
  const std::int64_t miss = std::abs(size - whole * percent / 100);
  return percent <= 100 && (miss < kPage / 32 || (percent % 5 == 0 && size % kPage == 0 && miss < kPage));
}

bool is_retry(std::int64_t wanted, std::int64_t refused) {
  return refused > 0 && wanted <= refused && wanted >= refused / 2;
}

Result tell_memory(size_t* free, size_t* total) {
  const Result result = driver.cuMemGetInfo_v2(free, total);
  if (Card* card = result == kSuccess ? current_context().card : nullptr) card->show_memory(free, total);
  return result;
}

Result tell_total(size_t* total, Ordinal ordinal) {
  const Result result = driver.cuDeviceTotalMem_v2(total, ordinal);
  // Programs ask this of every device, and most are never opened.
  if (result != kSuccess || !is_counting || !greet_runner(Api::kCuda).enforces) return result;
  if (Card* card = Card::of(ordinal)) card->show_memory(nullptr, total);
  return result;
}

}  // namespace

void Card::begin_counting() {
  is_counting = greet_runner(Api::kCuda).is_there;
}

Card* Card::of(Ordinal ordinal) {
  const auto index = static_cast<size_t>(ordinal);
  if (!is_counting || index >= cards.size()) return nullptr;
  if (is_attached[index]) return &cards[index];
  Meter* meter = attach(ordinal);
  if (meter == nullptr) return nullptr;
  const Guard guard;
  if (!is_attached[index]) {
    cards[index].ordinal_ = ordinal;
    cards[index].meter_ = meter;
    is_attached[index] = true;
  }
  return &cards[index];
}

// What is free does not depend on the neighbours: a test that saw little would skip, or test less.
void Card::show_memory(size_t* free, size_t* total) {
  const Placement& placement = meter_->placement();
  if (total != nullptr && placement.enforced > 0) *total = static_cast<size_t>(placement.enforced);
  if (free == nullptr) return;
  std::int64_t shown = std::max(bounded_size(*free), placement.room - meter_->held_by_attempt());
  if (placement.enforced > 0) shown = std::min(shown, placement.enforced - meter_->claimed_by_attempt());
  if (placement.offered > 0) shown = std::min(shown, placement.offered - meter_->allocated_by_attempt());
  shown_free_ = shown = std::max<std::int64_t>(shown, 0);
  *free = static_cast<size_t>(shown);
}

void Card::note_success(std::int64_t wanted) {
  // An allocator answers a refusal by emptying its cache and asking again, or by asking for a little less.
  if (const std::int64_t refused = refused_ == 0 ? 0 : refused_.exchange(0);
      is_retry(wanted, refused) && (wanted < refused || has_freed_since_))
    meter_->recovered(refused);
  const std::int64_t shown = shown_free_;
  if (shown == 0 || wanted < shown / 10) return;
  shown_free_ = 0;
  if (is_round_part(wanted, shown)) meter_->sized_by_free_memory();
}

void Card::note_refusal(std::int64_t wanted) {
  has_freed_since_ = false;
  // One that asks again and again in vain is refused once, so that one success makes up for it.
  if (is_retry(wanted, refused_)) return;
  refused_ = wanted;
  meter_->refused(wanted);
}

void intercept_sizes(Calls& hooks) {
  hooks.cuMemGetInfo_v2 = tell_memory;
  hooks.cuDeviceTotalMem_v2 = tell_total;
}

}  // namespace testberth::probe::cuda
