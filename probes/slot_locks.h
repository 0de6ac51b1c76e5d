// A process owns a slot of an account while it has that slot's lock, which the system takes back when it dies.
#pragma once

#include <optional>

#include "probes/account.h"
#include "probes/large_allocation_list.h"

namespace testberth::probe {

// What this process knows an account by.
enum class AccountId : std::int64_t {};

// The lock, for unlock_slot(). None if another process has it.
std::optional<int> lock_slot(AccountId id, size_t index);
void unlock_slot(AccountId id, int lock);

// Takes slot `index` if no living process has it, and empties it.
inline std::optional<int> try_slot(Account& account, AccountId id, size_t index) {
  const std::optional<int> lock = lock_slot(id, index);
  if (!lock) return lock;
  LargeAllocationList(account).note_death(static_cast<std::int64_t>(index));
  Account::Slot& slot = account.slots[index];
  slot.claimed = slot.allocated = slot.driver = slot.measured = slot.managed = slot.open_devices = slot.waits = 0;
  return lock;
}

// Empties the slots of dead processes. A process may be given its own lock again, so it must name its own slot.
inline void sweep_slots(Account& account, AccountId id, const Account::Slot* own = nullptr) {
  for (size_t i = 0, used = account.used_slots(); i < used; ++i) {
    const Account::Slot& slot = account.slots[i];
    if (&slot == own || (slot.claimed == 0 && slot.open_devices == 0)) continue;
    if (const std::optional<int> lock = try_slot(account, id, i)) unlock_slot(id, *lock);
  }
}

}  // namespace testberth::probe
