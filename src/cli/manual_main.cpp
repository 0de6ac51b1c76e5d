// berth-manual FOLDER: writes the man page, the page of flags and the completions there, from the tables of flags
// and commands.

#include <cstdio>
#include <filesystem>
#include <map>
#include <utility>

#include "base/text.h"
#include "cli/descriptions.h"
#include "cli/help.h"
#include "platform/files.h"

namespace testberth::cli {
namespace {

std::string escaped(std::string_view text, const std::map<char, std::string_view>& replacements) {
  std::string result;
  for (const char c : text) result += replacements.contains(c) ? replacements.at(c) : std::string_view(&c, 1);
  return result;
}

std::string roff(std::string_view text) {
  return "\\&" + escaped(text, {{'-', "\\-"}, {'\\', "\\e"}, {'\'', "\\(aq"}, {'`', "\\(ga"}});
}

// With no command, those of a run.
std::vector<const Flag*> flags_of(const Subcommand* command) {
  std::vector<const Flag*> flags;
  for (const Flag& flag : all_flags()) {
    if (flag.value != "[=ANY]" &&
        (command != nullptr ? command->takes(flag) : flag.scope != Scope::kCommands && flag.scope != Scope::kInternal))
      flags.push_back(&flag);
  }
  return flags;
}

std::string names_of_all(const std::vector<const Flag*>& flags) {
  std::string names;
  for (const Flag* flag : flags) names = appended(names, " ", join({flag->names.begin(), flag->names.end()}, " "));
  return names;
}

std::string roff_description(std::string_view text) {
  std::string page = ".IP\n";
  bool is_verbatim = false;
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with(' ') && !std::exchange(is_verbatim, true)) page += ".IP\n.nf\n";
    page += roff(line) + "\n";
  }
  return page + ".fi\n";
}

std::string flags_page() {
  std::string page = R"(# Flags

This page is made from the program's own table, as `testberth help all` is. Sizes are like `512M`, `6GiB` or `1.5 gb`, all in powers
of 1024, or like `25%` of the device. Times are like `90`, `90s` or `1h30m`.

A flag that has a `TESTBERTH_` variable is also a key in the [settings](settings.md), under its own name. The flag wins, then the
variable. Tests do not inherit these variables; the commands of `exec`, `launch` and `step` do.

| Flag | Meaning | Variable | Commands that take it, besides a run |
|---|---|---|---|
)";
  for (const Flag& flag : all_flags()) {
    if (flag.help.empty()) continue;
    std::string commands;
    for (const Subcommand& command : all_subcommands()) {
      if (std::ranges::count(command.flags, flag.names.back()) > 0)
        commands = appended(commands, ", ", std::string(command.name));
    }
    const auto cell = [](std::string_view text) { return escaped(text, {{'|', "\\|"}}); };
    page += fmt::format("| `{}` | {} | {} | {}{} |\n", cell(usage_of(flag)), escaped(flag.help, {{'<', "&lt;"}}),
                        flag.variable.empty() ? "" : fmt::format("`{}`", flag.variable),
                        flag.scope == Scope::kCommands ? "only " : "", commands);
  }
  return page;
}

std::string man_page() {
  std::string page = R"(.TH TESTBERTH 1 "" "testberth )" TESTBERTH_VERSION R"("
.ad l
.nh
.SH NAME
testberth \- run a CMake build's tests, never more at once than fit in memory
.SH SYNOPSIS
.B testberth
.RI [ FLAGS ]
.br
.B testberth
.IR COMMAND " [" FLAGS "] [" ARGUMENTS ]
.SH DESCRIPTION
testberth takes the place of
.BR ctest (1)
in an unchanged build folder.
It measures each test's GPU and host memory, starts what fits, shares the machine with other jobs and compilers,
and says whose fault a failure or a delay was.
.PP
Sizes are like 512M, 6GiB or 25%, and times like 90, 90s or 1h30m.
A flag beats its variable, and that beats its key in
.IR testberth.toml .
.PP
On a first run no test's size is known.
Tests then start freely, and a GPU allocation that does not fit waits until another test has made room.
Later runs start only what fits.
A test that failed for want of memory which a neighbour had is run again; one that fails by itself stays failed.
.SH EXAMPLES
.TP
.B testberth \-j8
Run the tests of this build folder, eight at a time at most.
.TP
.B testberth \-j8 \-\-deadline 55m \-\-history tests.history \-\-output\-html report.html
In CI: end with a report before the job's limit, and carry what was learned to the next job in a file.
.TP
.B testberth why
Find out which other test made those fail that failed in the last run.
.SH COMMANDS
)";
  for (const Subcommand& command : all_subcommands()) {
    page += fmt::format(".TP\n\\fB{}\\fR {}\n{}\n", command.name, roff(command.operands), roff(command.help));
    page += roff_description(description_of(command.name));
    if (!command.flags.empty())
      page += ".br\nFlags: " + roff(join({command.flags.begin(), command.flags.end()}, " ")) + "\n";
  }
  page += ".SH FLAGS\n";
  for (const Flag& flag : all_flags()) {
    if (!flag.help.empty())
      page += fmt::format(".TP\n\\fB{}\\fR\n{}{}\n", roff(usage_of(flag)), roff(flag.help),
                          flag.variable.empty() ? "" : fmt::format(" ({})", flag.variable));
  }
  std::vector<const Flag*> ctests = flags_of(nullptr);
  std::erase_if(ctests, [](const Flag* flag) { return !flag->help.empty(); });
  return page + ".PP\nThese change nothing:\n" + roff(names_of_all(ctests)) + R"(
.SH ENVIRONMENT
.TP
.B TESTBERTH_STATE_DIR
where the history is kept; by default ~/.local/state/testberth
.TP
.B TESTBERTH_LEDGER_DIR
the folder through which runs share the machine; by default /tmp/testberth\-ledger
.TP
.B TESTBERTH_JOB
the CI job that steps and runs belong to; by default the CI system's own id
.SH FILES
.TP
.I testberth.toml
settings, in the build folder or the source folder
.TP
.I Testing/Temporary/testberth
the logs and the journals of the last five runs
.SH EXIT STATUS
0 if all went well, 8 if a test failed or did not run or a budget was broken, and 1 for bad usage.
exec, launch and step end as their command did.
.SH SEE ALSO
The manual in
.IR share/doc/testberth .
)";
}

std::string bash_completion() {
  std::string commands;
  std::string cases;
  for (const Subcommand& command : all_subcommands()) {
    commands = appended(commands, " ", std::string(command.name));
    cases += fmt::format("    {}) flags='--help {}' ;;\n", command.name, names_of_all(flags_of(&command)));
  }
  return fmt::format(R"(# shellcheck shell=bash
_testberth() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} flags
  case ${{COMP_WORDS[1]}} in
{}    *) flags='{}' ;;
  esac
  if [[ $word == -* ]]; then
    mapfile -t COMPREPLY < <(compgen -W "$flags" -- "$word")
  elif ((COMP_CWORD == 1)); then
    mapfile -t COMPREPLY < <(compgen -W '{}' -- "$word")
  fi
}}
complete -o default -F _testberth testberth
)",
                     cases, names_of_all(flags_of(nullptr)), commands);
}

std::string zsh_arguments(const Subcommand* command) {
  std::string lines;
  for (const Flag* flag : flags_of(command)) {
    const bool is_path = flag->value == "FILE" || flag->value == "DIR";
    const std::string choices =
        flag->value.find('|') == std::string_view::npos ? " " : "(" + escaped(flag->value, {{'|', " "}}) + ")";
    const std::string value =
        flag->value.empty() || flag->value.starts_with('[')
            ? ""
            : fmt::format(":{}:{}", escaped(flag->value, {{':', "\\:"}}), is_path ? "_files" : choices);
    for (const std::string_view name : flag->names)
      lines += fmt::format(" \\\n    '*{}[{}]{}'", name, escaped(flag->help, {{'\'', "'\\''"}, {']', "\\]"}}), value);
  }
  return lines;
}

std::string zsh_completion() {
  std::string script = "#compdef testberth\n\ncase $words[2] in\n";
  std::string commands;
  for (const Subcommand& command : all_subcommands()) {
    commands = appended(commands, " ", std::string(command.name));
    script += fmt::format("  {}) shift words; (( CURRENT-- )); _arguments -S{} '{}' ;;\n", command.name,
                          zsh_arguments(&command), command.wraps_command ? "*::command:_normal" : "*:file:_files");
  }
  return script + fmt::format("  *) _arguments{} '1::command:({})' ;;\nesac\n", zsh_arguments(nullptr), commands);
}

Result<> write_manual(const std::filesystem::path& folder) {
  TRY(platform::replace_file(folder / "testberth.1", man_page()));
  TRY(platform::replace_file(folder / "flags.md", flags_page()));
  TRY(platform::replace_file(folder / "testberth.bash", bash_completion()));
  return platform::replace_file(folder / "_testberth", zsh_completion());
}

}  // namespace

}  // namespace testberth::cli

int main(int argc, char** argv) {
  const auto written = testberth::cli::write_manual(argc > 1 ? argv[1] : ".");
  if (!written) static_cast<void>(std::puts(written.error().message.c_str()));
  return written ? 0 : 1;
}
