#include "cli/terminal.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <climits>

#include "base/text.h"
#include "cli/github_actions.h"
#include "os/files.h"
#include "report/ctest_console.h"
#include "report/github.h"
#include "report/live_console.h"

namespace testberth::cli {
namespace {

bool speaks_utf8(const Environment& environment) {
  for (const char* name : {"LC_ALL", "LC_CTYPE", "LANG"}) {
    const std::string locale = to_lower(value_of(environment, name));
    if (!locale.empty()) return locale.find("utf-8") != std::string::npos || locale.find("utf8") != std::string::npos;
  }
  return false;
}

bool wants_colour(const Environment& environment, bool is_terminal) {
  const std::string forced = value_of(environment, "CLICOLOR_FORCE");
  if (!value_of(environment, "NO_COLOR").empty()) return false;
  return (!forced.empty() && forced != "0") || (is_terminal && value_of(environment, "CLICOLOR") != "0");
}

report::Style sized(report::Style style) {
  winsize size{};
  ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
  style.columns = size.ws_col > 0 ? size.ws_col : 80;
  style.rows = size.ws_row > 0 ? size.ws_row : 24;
  return style;
}

// A reader that has stopped reading must not keep a signal from ending the run. So once a signal has broken into a
// write, a stream that stays full for a second is given up.
class Stream {
 public:
  explicit Stream(int fd) : fd_(fd) {}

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

Stream& standard_output() {
  static Stream stream(STDOUT_FILENO);
  return stream;
}

// Data and a wrapped command's streams must stay as they are.
bool prints_for_people(const Options& options) {
  const std::string action = options.operands.empty() ? "" : options.operands.front();
  const bool is_wrapper =
      options.command == Command::kExec || options.command == Command::kLaunch || options.command == Command::kStep;
  return !is_wrapper && !options.as_json && options.listing != Listing::kJson && action != "export" &&
         action != "propose";
}

bool is_quiet = false;
bool defuses = false;
os::Descriptor output_log;

void copy_to_log(std::string_view text) {
  if (output_log) static_cast<void>(os::write_all(output_log.get(), text));
}

}  // namespace

Result<> direct_output(const Options& options) {
  is_quiet = options.quiet;
  defuses = is_github_actions(options.environment) && prints_for_people(options);
  if (options.output_log.empty() || !options.worker_folder.empty()) return {};
  auto file = os::create_file(options.output_log);
  if (!file) return fail("cannot write {}: {}", options.output_log, file.error().message);
  output_log = std::move(*file);
  return {};
}

void print(std::string_view text) {
  static report::CommandDefuser defuser;
  defuses ? print_verbatim(defuser.defused(text)) : print_verbatim(text);
}

void print_verbatim(std::string_view text) {
  copy_to_log(text);
  if (!is_quiet) standard_output().write_all(text);
}

void print_error(std::string_view text) {
  static Stream error(STDERR_FILENO);
  static report::CommandDefuser defuser;
  const std::string shown = defuses ? defuser.defused(text) : std::string(text);
  copy_to_log(shown);
  error.write_all(shown);
}

bool has_printed_in_vain() {
  return standard_output().is_broken();
}

bool has_lost_reader() {
  // A terminal that has hung up polls as an error too, but it has SIGHUP to say so, which nohup may ignore.
  pollfd output{.fd = STDOUT_FILENO};
  return has_printed_in_vain() || (!is_quiet && poll(&output, 1, 0) > 0 && output.revents == POLLERR);
}

std::unique_ptr<report::Console> make_console(const Options& options, const std::vector<Test>& tests) {
  const Environment& environment = options.environment;
  const report::Streams streams{print, print_error};
  const bool is_terminal =
      isatty(STDOUT_FILENO) != 0 && value_of(environment, "TERM") != "dumb" && options.output_log.empty();
  if (options.style == ConsoleStyle::kCtest || (options.style == ConsoleStyle::kByStream && !is_terminal)) {
    return std::make_unique<report::CtestConsole>(streams, options.console, tests);
  }
  const report::Style style{.colour = wants_colour(environment, is_terminal), .unicode = speaks_utf8(environment)};
  return std::make_unique<report::LiveConsole>(streams, options.console,
                                               [=] { return is_terminal ? sized(style) : style; });
}

}  // namespace testberth::cli
