#include "ledger/ledger.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <chrono>
#include <random>
#include <thread>

#include "os/files.h"

namespace testberth::ledger {
namespace {

// An offset is: 16 bits of the pool's hash, 1 for reserved or used, 21 for the lease, and 24 left for its MiB.
constexpr unsigned kAmountBits = 24;
constexpr unsigned kLeaseBits = 21;
constexpr off_t kLeaseSpan = off_t{1} << kAmountBits;
constexpr off_t kColumnSpan = kLeaseSpan << kLeaseBits;
constexpr int kMostLeases = 4096;  // bounds the time that a folder full of locks can cost

enum class Column { kReserved, kUsed };

off_t start_of(std::string_view pool, Column column) {
  std::uint32_t hash = 2166136261;  // FNV-1a, which unlike std::hash is the same in every build
  for (const char c : pool) hash = (hash ^ static_cast<unsigned char>(c)) * 16777619;
  const auto folded = static_cast<off_t>((hash ^ (hash >> 16U)) & 0xffffU);
  return (2 * folded + (column == Column::kUsed ? 1 : 0)) * kColumnSpan;
}

bool set_lock(int fd, short type, off_t start, off_t length) {
  const struct flock lock { .l_type = type, .l_whence = SEEK_SET, .l_start = start, .l_len = length };
  return fcntl(fd, F_OFD_SETLK, &lock) == 0;
}

// The kernel names one lock of another owner in a range, so the range is split around each that is found.
Bytes sum_of_others(int fd, off_t column) {
  Bytes mebibytes = 0;
  std::vector<std::pair<off_t, off_t>> ranges{{column, column + kColumnSpan}};
  for (int found = 0; !ranges.empty() && found < kMostLeases;) {
    const auto [begin, end] = ranges.back();
    ranges.pop_back();
    struct flock lock {
      .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = begin, .l_len = end - begin
    };
    if (begin >= end || fcntl(fd, F_OFD_GETLK, &lock) != 0 || lock.l_type == F_UNLCK || lock.l_len == 0) continue;
    ++found;
    if (lock.l_start % kLeaseSpan == 0 && lock.l_len < kLeaseSpan) mebibytes += lock.l_len;
    ranges.emplace_back(begin, lock.l_start);
    if (lock.l_len < end - lock.l_start) ranges.emplace_back(lock.l_start + lock.l_len, end);
  }
  return mebibytes * kMiB;
}

}  // namespace

Result<Ledger> Ledger::open(const std::string& folder) {
  const bool is_new = mkdir(folder.c_str(), 0700) == 0;
  const int mkdir_error = is_new || errno == EEXIST ? 0 : errno;
  os::Descriptor fd(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (!fd) return fail("cannot open the ledger {}: {}", folder, os::error_text(mkdir_error != 0 ? mkdir_error : errno));
  if (is_new) fchmod(fd.get(), 01777);  // for every user, whatever the umask
  if (!set_lock(fd.get(), F_UNLCK, 0, 1)) return fail("cannot lock the ledger {}: {}", folder, os::error_text());
  return Ledger(std::move(fd), std::random_device()());
}

void Ledger::begin_turn() {
  using namespace std::chrono_literals;
  const auto give_up = std::chrono::steady_clock::now() + (turn_is_stuck_ ? 0ms : 200ms);
  while (flock(fd(), LOCK_EX | LOCK_NB) != 0) {
    turn_is_stuck_ = errno != EWOULDBLOCK || std::chrono::steady_clock::now() >= give_up;
    if (turn_is_stuck_) return;
    std::this_thread::sleep_for(100us);
  }
  turn_is_stuck_ = false;
}

void Ledger::end_turn() {  // NOLINT(readability-make-member-function-const): it changes the kernel's state
  flock(fd(), LOCK_UN);
}

Holding Ledger::peers(std::string_view pool) const {
  const Bytes reserved = sum_of_others(fd(), start_of(pool, Column::kReserved));
  if (reserved == 0) return {};
  return {reserved, std::min(reserved, sum_of_others(fd(), start_of(pool, Column::kUsed)))};
}

void Ledger::publish(AttemptId attempt, std::string_view pool, Holding holding) {
  const off_t lease = static_cast<off_t>((salt_ + attempt) % (1U << kLeaseBits)) * kLeaseSpan;
  set_amount(published_[attempt], start_of(pool, Column::kReserved) + lease, holding.reserved);
  set_amount(published_[attempt], start_of(pool, Column::kUsed) + lease, holding.used);
}

void Ledger::release(AttemptId attempt) {
  const auto lease = published_.extract(attempt);
  if (!lease) return;
  for (const auto& [offset, length] : lease.mapped()) {
    if (length > 0) set_lock(fd(), F_UNLCK, offset, length);
  }
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the kernel's state
void Ledger::set_amount(std::map<off_t, off_t>& amounts, off_t offset, Bytes bytes) {
  const off_t length = std::clamp<off_t>((bytes + kMiB - 1) / kMiB, 0, kLeaseSpan - 1);
  const off_t old_length = std::exchange(amounts[offset], length);
  if (length > old_length) set_lock(fd(), F_RDLCK, offset, length);
  if (length < old_length) set_lock(fd(), F_UNLCK, offset + length, old_length - length);
}

}  // namespace testberth::ledger
