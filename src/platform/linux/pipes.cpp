#include "platform/pipes.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include <array>

#include "platform/files.h"
#include "platform/linux/error_text.h"

namespace testberth::platform {
namespace {

int number_of(Stream stream) {
  return stream == Stream::kOutput ? STDOUT_FILENO : STDERR_FILENO;
}

}  // namespace

Result<Channel> make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return fail("cannot create a pipe: {}", error_text());
  return Channel{Descriptor(ends[0]), Descriptor(ends[1])};
}

Result<Channel> make_terminal() {
  Channel ends{Descriptor(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC))};
  std::array<char, 64> name{};
  if (ends.ours && unlockpt(ends.ours.get()) == 0 && ptsname_r(ends.ours.get(), name.data(), name.size()) == 0)
    ends.theirs = Descriptor(open(name.data(), O_RDWR | O_NOCTTY | O_CLOEXEC));
  termios modes{};
  if (!ends.theirs || tcgetattr(ends.theirs.get(), &modes) != 0) return fail("cannot create a pty: {}", error_text());
  cfmakeraw(&modes);
  tcsetattr(ends.theirs.get(), TCSANOW, &modes);
  return ends;
}

std::optional<size_t> read_waiting(const Descriptor& end, std::span<char> buffer) {
  const ssize_t size = TEMP_FAILURE_RETRY(read(end.get(), buffer.data(), buffer.size()));
  if (size == 0 || (size < 0 && errno != EAGAIN)) return std::nullopt;
  return static_cast<size_t>(std::max<ssize_t>(size, 0));
}

size_t count_waiting(const Descriptor& end) {
  int count = 0;
  return ioctl(end.get(), FIONREAD, &count) == 0 ? static_cast<size_t>(count) : 0;
}

Descriptor copy_of(Stream stream) {
  return Descriptor(fcntl(number_of(stream), F_DUPFD_CLOEXEC, 0));
}

bool is_piped(Stream stream) {
  struct stat file {};
  return fstat(number_of(stream), &file) == 0 && (S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode));
}

bool has_lost_reader(Stream stream) {
  pollfd watched{.fd = number_of(stream)};
  return poll(&watched, 1, 0) > 0 && (watched.revents & POLLERR) != 0;
}

bool are_streams_one_file() {
  struct stat one {};
  struct stat other {};
  return fstat(STDOUT_FILENO, &one) == 0 && fstat(STDERR_FILENO, &other) == 0 && one.st_dev == other.st_dev &&
         one.st_ino == other.st_ino;
}

}  // namespace testberth::platform
