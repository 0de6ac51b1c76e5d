// The memory of the stand-in GPU, shared by every process that has the same STAND_IN_GPU_FILE.
#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <cstdlib>
#include <mutex>
#include <string>

namespace stand_in {

inline std::string setting(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing here changes the environment
  return value == nullptr ? otherwise : value;
}

inline std::uint64_t capacity() {
  return std::stoull(setting("STAND_IN_GPU_MIB", "1024")) << 20U;
}

// A process's share counts while it has the record lock on that share's byte, so its memory comes back when it dies.
class SharedMemory {
 public:
  struct Use {
    std::uint64_t all = 0;
    std::uint64_t own = 0;
  };

  // False, and counted as a refusal, if there is no room.
  bool take(std::uint64_t bytes) {
    const Exclusive exclusive(*this);
    const std::uint64_t used = measure().all;
    if (bytes > capacity() || used + bytes > capacity()) {
      ++file_->refusals;
      return false;
    }
    file_->shares[own_] += bytes;
    file_->peak = std::max(file_->peak, used + bytes);
    return true;
  }

  void give_back(std::uint64_t bytes) {
    const Exclusive exclusive(*this);
    file_->shares[own_] -= std::min(bytes, file_->shares[own_]);
  }

  Use use() {
    const Exclusive exclusive(*this);
    return measure();
  }

 private:
  struct File {
    std::uint64_t refusals;  // these two are read by stand_in.py
    std::uint64_t peak;
    std::array<std::uint64_t, 256> shares;
  };
  static constexpr size_t kWholeFile = 256;  // the byte whose lock guards it all

  class Exclusive {
   public:
    explicit Exclusive(SharedMemory& memory) : memory_(memory), threads_(memory.mutex_) { memory.enter(); }
    Exclusive(const Exclusive&) = delete;
    Exclusive& operator=(const Exclusive&) = delete;
    ~Exclusive() { memory_.lock(F_SETLK, F_UNLCK, kWholeFile); }

   private:
    SharedMemory& memory_;
    std::lock_guard<std::mutex> threads_;
  };

  // NOLINTNEXTLINE(modernize-use-nodiscard): unlocking cannot fail
  bool lock(int command, short type, size_t byte) const {
    struct flock range {
      .l_type = type, .l_whence = SEEK_SET, .l_start = static_cast<off_t>(byte), .l_len = 1
    };
    const bool done = TEMP_FAILURE_RETRY(fcntl(fd_, command, &range)) == 0;
    return command == F_GETLK ? range.l_type == F_UNLCK : done;
  }

  void enter() {
    if (file_ == nullptr) {
      fd_ = open(setting("STAND_IN_GPU_FILE", "").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
      if (fd_ < 0 || ftruncate(fd_, sizeof(File)) != 0) std::abort();
      file_ = static_cast<File*>(mmap(nullptr, sizeof(File), PROT_READ | PROT_WRITE, MAP_SHARED, fd_, 0));
    }
    lock(F_SETLKW, F_WRLCK, kWholeFile);
    if (owner_ == getpid()) return;
    owner_ = getpid();
    for (own_ = 0; !lock(F_SETLK, F_WRLCK, own_);) ++own_;
    file_->shares.at(own_) = 0;
  }

  Use measure() {
    Use use{.own = file_->shares[own_]};
    for (size_t i = 0; i < file_->shares.size(); ++i) {
      if (i != own_ && file_->shares[i] != 0 && lock(F_GETLK, F_WRLCK, i)) file_->shares[i] = 0;
      use.all += file_->shares[i];
    }
    return use;
  }

  std::mutex mutex_;
  int fd_ = -1;
  File* file_ = nullptr;
  pid_t owner_ = 0;
  size_t own_ = 0;
};

}  // namespace stand_in
