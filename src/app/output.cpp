#include "app/output.h"

#include "app/github_actions.h"
#include "base/text.h"
#include "platform/files.h"
#include "platform/terminal.h"
#include "report/ctest_console.h"
#include "report/github.h"
#include "report/live_console.h"

namespace testberth::app {
namespace {

bool speaks_utf8(const Environment& environment) {
  for (const char* name : {"LC_ALL", "LC_CTYPE", "LANG"}) {
    const std::string locale = to_lower(value_of(environment, name));
    if (!locale.empty()) return locale.find("utf-8") != std::string::npos || locale.find("utf8") != std::string::npos;
  }
  return platform::kConventions.console_has_unicode && platform::is_terminal(platform::Stream::kOutput);
}

bool wants_colour(const Environment& environment, bool is_terminal) {
  const std::string forced = value_of(environment, "CLICOLOR_FORCE");
  if (!value_of(environment, "NO_COLOR").empty()) return false;
  return (!forced.empty() && forced != "0") || (is_terminal && value_of(environment, "CLICOLOR") != "0");
}

report::Style sized(report::Style style) {
  const platform::TerminalSize size = platform::terminal_size();
  style.columns = size.columns > 0 ? size.columns : 80;
  style.rows = size.rows > 0 ? size.rows : 24;
  return style;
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
bool is_ctest_only = false;
platform::Descriptor output_log;

void copy_to_log(std::string_view text) {
  if (output_log) static_cast<void>(platform::write_all(output_log, text));
}

}  // namespace

Result<> direct_output(const Options& options) {
  is_quiet = options.quiet;
  defuses = is_github_actions(options.environment) && prints_for_people(options);
  if (options.output_log.empty() || options.is_worker()) return {};
  auto file = platform::create_file(options.output_log);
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
  if (!is_quiet) platform::write_to(platform::Stream::kOutput, text);
}

void print_error(std::string_view text) {
  static report::CommandDefuser defuser;
  const std::string shown = defuses ? defuser.defused(text) : std::string(text);
  copy_to_log(shown);
  platform::write_to(platform::Stream::kErrors, shown);
}

void choose_voice(const Options& options) {
  is_ctest_only = options.style == ConsoleStyle::kCtestOnly;
}

bool has_own_lines() {
  return !is_ctest_only;
}

void print_warning(const std::string& message) {
  if (has_own_lines()) print_error(report::warning_line(message));
}

bool has_lost_reader() {
  return platform::has_written_in_vain() || (!is_quiet && platform::has_no_reader());
}

std::unique_ptr<report::Console> make_console(const Options& options, const std::vector<Test>& tests) {
  const Environment& environment = options.environment;
  const report::Streams streams{print, print_error};
  const bool is_terminal = platform::is_terminal(platform::Stream::kOutput) &&
                           value_of(environment, "TERM") != "dumb" && options.output_log.empty();
  if (options.style == ConsoleStyle::kByStream ? !is_terminal : options.style != ConsoleStyle::kRich) {
    report::ConsoleOptions as_ctest = options.console;
    as_ctest.has_own_lines = has_own_lines();
    return std::make_unique<report::CtestConsole>(streams, as_ctest, tests);
  }
  const report::Style style{.colour = wants_colour(environment, is_terminal), .unicode = speaks_utf8(environment)};
  return std::make_unique<report::LiveConsole>(streams, options.console,
                                               [=] { return is_terminal ? sized(style) : style; });
}

}  // namespace testberth::app
