// An account's id is the descriptor of its file, and the lock of slot i is the record lock on byte i of that.
#include "probes/slot_locks.h"

#include <fcntl.h>

namespace testberth::probe {
namespace {

bool set_slot_lock(AccountId id, int byte, short type) {
  const struct flock lock { .l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1 };
  return fcntl(static_cast<int>(id), F_SETLK, &lock) == 0;
}

}  // namespace

std::optional<int> lock_slot(AccountId id, size_t index) {
  const auto byte = static_cast<int>(index);
  return set_slot_lock(id, byte, F_WRLCK) ? std::optional(byte) : std::nullopt;
}

void unlock_slot(AccountId id, int lock) {
  set_slot_lock(id, lock, F_UNLCK);
}

}  // namespace testberth::probe
