#include "platform/file_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>

#include "platform/clock.h"

namespace testberth::platform {

Descriptor lock_folder(const std::filesystem::path& folder, Seconds patience) {
  Descriptor lock(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  const Countdown time(patience);
  while (flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK || time.has_run_out()) return {};
    usleep(10'000);
  }
  return lock;
}

Descriptor hold_mark(const std::filesystem::path& file, std::int64_t mark) {
  Descriptor held(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  const struct flock lock { .l_type = F_RDLCK, .l_whence = SEEK_SET, .l_start = mark, .l_len = 1 };
  fcntl(held.get(), F_OFD_SETLK, &lock);
  return held;
}

bool is_mark_free(const std::filesystem::path& file, std::int64_t mark) {
  const Descriptor opened(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  struct flock lock {
    .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = mark, .l_len = 1
  };
  return fcntl(opened.get(), F_OFD_GETLK, &lock) == 0 && lock.l_type == F_UNLCK;
}

}  // namespace testberth::platform
