#include "platform/files.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include <array>
#include <system_error>

#include "platform/linux/error_text.h"
#include "platform/linux/message.h"

namespace testberth::platform {
namespace {

namespace fs = std::filesystem;

// Renaming over a link such as /dev/stdout, a pipe or a device would replace it instead of writing to it.
bool is_written_in_place(const fs::path& path) {
  std::error_code ignored;
  const fs::file_status status = fs::symlink_status(path, ignored);
  return fs::exists(status) && !fs::is_regular_file(status);
}

// What a user's link leads to. Those of the system stand for open files.
fs::path behind_links(fs::path path) {
  constexpr int kMostLinks = 40;
  std::error_code error;
  for (int link = 0; link < kMostLinks && fs::is_symlink(path, error); ++link) {
    if (path.native().starts_with("/dev/") || path.native().starts_with("/proc/")) break;
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  return path;
}

constexpr int kMillisecondsForAWriter = 2000;

// From a descriptor that does not block. 0 at its end.
Result<size_t> read_some(int fd, std::string& buffer, Seconds patience) {
  while (true) {
    const ssize_t size = TEMP_FAILURE_RETRY(read(fd, buffer.data(), buffer.size()));
    if (size >= 0) return static_cast<size_t>(size);
    if (errno != EAGAIN) return fail("{}", error_text());
    if (!is_ready(fd, POLLIN, patience == kNever ? -1 : static_cast<int>(patience * 1000)))
      return fail("nothing came for {} s", patience);
  }
}

}  // namespace

std::string last_error_text() {
  return error_text();
}

Result<Descriptor> create_file(const fs::path& path) {
  Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file) return fail("{}", error_text());
  return file;
}

Result<> write_all(const Descriptor& file, std::string_view data) {
  const int fd = file.get();
  while (!data.empty()) {
    const ssize_t written = write(fd, data.data(), data.size());
    if (written >= 0) {
      data.remove_prefix(static_cast<size_t>(written));
    } else if (errno == EAGAIN) {  // whoever shares a pipe or terminal with us may have made it non-blocking
      is_ready(fd, POLLOUT, -1);
    } else if (errno != EINTR) {
      return fail("{}", error_text());
    }
  }
  return {};
}

Descriptor open_to_append(const fs::path& path) {
  return Descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
}

Result<> read_pieces(const fs::path& path, const std::function<bool(std::string_view)>& consume) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 65536> buffer;  // NOLINT(*-member-init): clearing it would cost more than reading a /proc file
  while (file) {
    // NOLINTNEXTLINE(clang-analyzer-unix.BlockInCriticalSection): under a lock, only /proc is read
    const ssize_t size = read(file.get(), buffer.data(), buffer.size());
    if (size < 0 && errno == EINTR) continue;
    if (size < 0) break;
    if (size == 0 || !consume({buffer.data(), static_cast<size_t>(size)})) return {};
  }
  return fail("cannot read {}: {}", path.string(), error_text());
}

Result<> read_bounded_pieces(const fs::path& path, InputLimits limits,
                             const std::function<bool(std::string_view)>& consume) {
  const auto too_large = [&] { return fail("{} is larger than {} MiB", path.string(), limits.size / kMiB); };
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));  // else a FIFO would wait for a writer
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0) return fail("cannot read {}: {}", path.string(), error_text());
  if (status.st_size > limits.size) return too_large();
  const bool is_device = S_ISBLK(status.st_mode) || (S_ISCHR(status.st_mode) && isatty(file.get()) == 0);
  if (S_ISFIFO(status.st_mode)) is_ready(file.get(), POLLIN, kMillisecondsForAWriter);

  std::string buffer(size_t{1} << 16U, '\0');
  for (Bytes total = 0;;) {
    const auto size = read_some(file.get(), buffer, limits.silence);
    if (!size) return fail("cannot read {}: {}", path.string(), size.error().message);
    if (*size == 0 && total == 0 && S_ISFIFO(status.st_mode) && !is_ready(file.get(), POLLIN))
      return fail("{} is a pipe that nothing writes to", path.string());
    if (*size == 0) return {};
    if (is_device) return fail("{} is a device, not a file", path.string());  // only now, so that /dev/null is empty
    total += static_cast<Bytes>(*size);
    if (total > limits.size) return too_large();
    if (!consume({buffer.data(), *size})) return {};
  }
}

std::error_code check_access(const fs::path& path, Access access) {
  const int mode = access == Access::kRead ? R_OK : access == Access::kWrite ? W_OK : X_OK;
  return ::access(path.c_str(), mode) == 0 ? std::error_code() : std::error_code(errno, std::generic_category());
}

std::uint64_t identity_of(const fs::path& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 ? status.st_ino : 0;
}

std::string stamp_of(const fs::path& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return "-";
  return fmt::format("{}:{}.{};", status.st_ino, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

bool matches_wildcards(const std::string& pattern, const std::string& name) {
  return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

bool is_link(const fs::path& path) {
  std::error_code ignored;
  return fs::is_symlink(path, ignored);
}

void remove_tree(const fs::path& path) {
  std::error_code ignored;
  fs::remove_all(path, ignored);
}

Destination destination_of(const fs::path& named) {
  const fs::path path = behind_links(named);
  return {path, is_written_in_place(path) ? "" : fmt::format("{}.{}.tmp", path.string(), getpid())};
}

Result<> rename_over(const fs::path& from, const fs::path& to) {
  return rename(from.c_str(), to.c_str()) == 0 ? Result<>() : fail("{}", error_text());
}

}  // namespace testberth::platform
