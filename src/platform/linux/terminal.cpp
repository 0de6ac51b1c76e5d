#include "platform/terminal.h"

#include <sys/ioctl.h>

#include <climits>

#include "platform/files.h"
#include "platform/linux/error_text.h"
#include "platform/linux/message.h"

namespace testberth::platform {

namespace {

// A reader that has stopped reading must not keep a signal from ending the run. So once a signal has broken into a
// write, a stream that stays full for a second is given up.
class Writer {
 public:
  explicit Writer(int fd) : fd_(fd) {}

  void write_all(std::string_view text) {
    while (!text.empty() && !given_up_) {
      pollfd writable{.fd = fd_, .events = POLLOUT};
      given_up_ = was_signalled_ && poll(&writable, 1, 1000) <= 0;
      const ssize_t written = given_up_ ? 0 : write(fd_, text.data(), std::min<size_t>(text.size(), PIPE_BUF));
      if (written >= 0) {
        text.remove_prefix(static_cast<size_t>(written));
      } else if (errno == EAGAIN) {
        was_signalled_ |= poll(&writable, 1, -1) < 0;
      } else {
        was_signalled_ |= errno == EINTR;
        given_up_ = errno != EINTR;
        is_broken_ = errno == EPIPE || errno == ECONNRESET;
      }
    }
  }

  [[nodiscard]] bool is_broken() const { return is_broken_; }

 private:
  static inline bool was_signalled_ = false;
  int fd_;
  bool given_up_ = false;
  bool is_broken_ = false;
};

Writer& writer_of(Stream stream) {
  static Writer output(STDOUT_FILENO);
  static Writer errors(STDERR_FILENO);
  return stream == Stream::kOutput ? output : errors;
}

}  // namespace

bool is_terminal(Stream stream) {
  return isatty(stream == Stream::kOutput ? STDOUT_FILENO : STDERR_FILENO) != 0;
}

TerminalSize terminal_size() {
  winsize size{};
  ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
  return {size.ws_col, size.ws_row};
}

void write_to(Stream stream, std::string_view text) {
  writer_of(stream).write_all(text);
}

bool has_written_in_vain() {
  return writer_of(Stream::kOutput).is_broken();
}

bool has_no_reader() {
  // A terminal that has hung up polls as an error too, but it has SIGHUP to say so, which nohup may ignore.
  pollfd output{.fd = STDOUT_FILENO};
  return poll(&output, 1, 0) > 0 && output.revents == POLLERR;
}

// Not by way of /dev/stdin, which cannot be opened if it is a socket or another user's pipe.
Result<> read_standard_input(const std::function<void(std::string_view)>& consume) {
  std::string buffer(size_t{1} << 16U, '\0');
  while (true) {
    const ssize_t size = read(STDIN_FILENO, buffer.data(), buffer.size());
    if (size == 0) return {};
    if (size > 0) {
      consume({buffer.data(), static_cast<size_t>(size)});
    } else if (errno == EAGAIN) {
      is_ready(STDIN_FILENO, POLLIN, -1);
    } else if (errno != EINTR) {
      return fail("cannot read the standard input: {}", error_text());
    }
  }
}

}  // namespace testberth::platform
