// The lock of a slot is a name, which lasts for as long as the handle of its one holder.
#include "probes/slot_locks.h"

#include "platform/windows/claimed_name.h"
#include "probes/windows/names.h"

namespace testberth::probe {

std::optional<int> lock_slot(AccountId id, size_t index) {
  HANDLE lock = platform::claim_name(name_in(id, static_cast<int>(index)).data());
  return lock == nullptr ? std::nullopt : std::optional<int>(HandleToLong(lock));
}

void unlock_slot(AccountId /*id*/, int lock) {
  CloseHandle(LongToHandle(lock));
}

}  // namespace testberth::probe
