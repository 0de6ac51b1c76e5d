#include "platform/linux/lease_folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <set>
#include <utility>

#include "platform/files.h"
#include "platform/linux/error_text.h"

namespace testberth::platform {
namespace {

// A run's lock is the byte at its number. A reserve lock is the byte at kReserveLocks and its time in microseconds.
constexpr off_t kReserveLocks = off_t{1} << 60U;

bool set_lock(int fd, short type, off_t byte) {
  const struct flock lock { .l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1 };
  return fcntl(fd, F_OFD_SETLK, &lock) == 0;
}

// One lock of another owner's in the range.
std::optional<struct flock> lock_in(int fd, off_t begin, off_t end) {
  struct flock lock {
    .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = begin, .l_len = end - begin
  };
  return begin < end && fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK ? std::optional(lock)
                                                                                     : std::nullopt;
}

std::set<off_t> living_runs(int fd) {
  std::set<off_t> numbers;
  std::vector<std::pair<off_t, off_t>> ranges{{0, kReserveLocks}};
  for (size_t found = 0; !ranges.empty() && found < kMostRuns;) {
    const auto [begin, end] = ranges.back();
    ranges.pop_back();
    const auto lock = lock_in(fd, begin, end);
    if (!lock) continue;
    ++found;
    if (lock->l_len == 1) numbers.insert(lock->l_start);
    ranges.emplace_back(begin, lock->l_start);
    if (lock->l_len > 0 && lock->l_len < end - lock->l_start) ranges.emplace_back(lock->l_start + lock->l_len, end);
  }
  return numbers;
}

std::string regular_file_in(int folder, const std::string& name) {
  const Descriptor file(openat(folder, name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
  std::string text(static_cast<size_t>(std::min(status.st_size + 1024, kLargestEntry)), '\0');  // it may be growing
  text.resize(static_cast<size_t>(std::max<ssize_t>(pread(file.get(), text.data(), text.size(), 0), 0)));
  return text;
}

}  // namespace

Result<std::unique_ptr<LeaseFolder>> LeaseFolder::open(const std::string& folder) {
  std::uint64_t random = 0;
  if (getentropy(&random, sizeof random) != 0) return fail("cannot open the ledger {}: {}", folder, error_text());
  auto store = std::make_unique<LeaseFolder>(folder, static_cast<off_t>(random % kReserveLocks));
  TRY(store->enter_folder());
  store->remove_dead_entries();
  return store;
}

LeaseFolder::~LeaseFolder() {
  if (entry_) unlinkat(fd(), entry_name(number_).c_str(), 0);
}

Result<> LeaseFolder::enter_folder() {
  // Open to every user from its first moment: another may be starting now, and we may be killed before a chmod.
  const mode_t mask = umask(0);
  const bool is_new = mkdir(path_.c_str(), 01777) == 0;
  const int mkdir_error = is_new || errno == EEXIST ? 0 : errno;
  umask(mask);
  Descriptor folder(::open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (!folder) return fail("cannot open the ledger {}: {}", path_, error_text(mkdir_error != 0 ? mkdir_error : errno));
  if (is_new) fchmod(folder.get(), 01777);  // a default ACL may have narrowed it
  if (!set_lock(folder.get(), F_RDLCK, number_)) return fail("cannot lock the ledger {}: {}", path_, error_text());
  if (folder_) {
    dup3(folder.get(), fd(), O_CLOEXEC);  // others know it by its number
  } else {
    folder_ = std::move(folder);
  }
  return {};
}

// Those of killed runs. Another user's stay until that user comes again.
void LeaseFolder::remove_dead_entries() const {
  const int folder = openat(fd(), ".", O_RDONLY | O_CLOEXEC);
  if (folder < 0) return;
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(fdopendir(folder), closedir);
  for (size_t seen = 0; listing && seen < kMostRuns; ++seen) {
    const dirent* entry = readdir(listing.get());  // NOLINT(concurrency-mt-unsafe): the stream is ours alone
    if (entry == nullptr) return;
    const std::optional<RunNumber> number = run_named(entry->d_name);
    if (number && *number < kReserveLocks && !lock_in(fd(), *number, *number + 1)) unlinkat(fd(), entry->d_name, 0);
  }
}

// Each locks first and looks then, so of two that come at once, at least one sees the other.
bool LeaseFolder::lock_at(Microseconds now) {
  set_lock(fd(), F_RDLCK, kReserveLocks + now);
  if (!lock_in(fd(), kReserveLocks + std::max<off_t>(now - kLockLasts, 0), kReserveLocks + now + kLockLasts))
    return true;
  unlock_at(now);
  return false;
}

void LeaseFolder::unlock_at(Microseconds began) {
  set_lock(fd(), F_UNLCK, kReserveLocks + began);
}

std::set<LeaseStore::RunNumber> LeaseFolder::other_runs() const {
  std::set<RunNumber> living = living_runs(fd());
  living.erase(number_);  // our shepherds may hold it through a descriptor that we have replaced
  return living;
}

std::string LeaseFolder::read(RunNumber run) const {
  return regular_file_in(fd(), entry_name(run));
}

Result<> LeaseFolder::write(std::string_view text) {
  if (pwrite(entry_.get(), text.data(), text.size(), 0) == std::ssize(text)) return {};
  return fail("cannot write in the ledger {}: {}", path_, error_text());
}

// The whole folder may be gone too.
Result<> LeaseFolder::renew() {
  struct stat status {};
  if (entry_ && fstat(entry_.get(), &status) == 0 && status.st_nlink > 0) return {};
  if (entry_) TRY(enter_folder());
  entry_ = Descriptor(openat(fd(), entry_name(number_).c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
  if (!entry_) return fail("cannot write in the ledger {}: {}", path_, error_text());
  fchmod(entry_.get(), 0644);
  return {};
}

}  // namespace testberth::platform
