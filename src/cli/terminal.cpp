#include "cli/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "core/text.h"
#include "os/files.h"
#include "report/ctest_console.h"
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

}  // namespace

void print(std::string_view text) {
  static_cast<void>(os::write_all(STDOUT_FILENO, text));
}

void print_error(std::string_view text) {
  static_cast<void>(os::write_all(STDERR_FILENO, text));
}

std::unique_ptr<report::Console> make_console(const Options& options, const Environment& environment,
                                              const std::vector<Test>& tests) {
  const report::Streams streams{print, print_error};
  const bool is_terminal = isatty(STDOUT_FILENO) != 0 && value_of(environment, "TERM") != "dumb";
  if (options.style == ConsoleStyle::kCtest || (options.style == ConsoleStyle::kByStream && !is_terminal)) {
    return std::make_unique<report::CtestConsole>(streams, options.console, tests);
  }
  const report::Style style{.colour = wants_colour(environment, is_terminal), .unicode = speaks_utf8(environment)};
  return std::make_unique<report::LiveConsole>(streams, options.console,
                                               [=] { return is_terminal ? sized(style) : style; });
}

}  // namespace testberth::cli
