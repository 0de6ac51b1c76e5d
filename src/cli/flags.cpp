#include "cli/flags.h"

#include <sched.h>

#include "core/text.h"

namespace testberth::cli {
namespace {

using Text = const std::string&;

int usable_cpus() {
  cpu_set_t cpus;
  return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
}

Result<> set_jobs(Options& options, Text value) {
  const auto jobs = value.empty() ? std::max(2, usable_cpus()) : parse_integer(value).value_or(-1);
  if (jobs < 0) return fail("'{}' is not a number of tests", value);
  options.limits.jobs = static_cast<int>(std::min<std::int64_t>(jobs, 1'000'000));
  return {};
}

template <SizeSpec run::Limits::*kLimit>
Result<> set_limit(Options& options, Text value) {
  TRY_LET(size, parse_size(value));
  if (size.value == 0) return fail("a limit of '{}' leaves no room for any test", value);
  options.limits.*kLimit = size;
  return {};
}

template <auto kField>
Result<> set_time(Options& options, Text value) {
  TRY_LET(seconds, parse_duration(value));
  options.limits.*kField = seconds;
  return {};
}

template <std::string Options::*kField>
Result<> set_text(Options& options, Text value) {
  if (value.empty() && kField != &Options::configuration) return fail("the path is empty");
  options.*kField = value;
  return {};
}

template <auto kChange>
Result<> just(Options& options, Text value) {
  kChange(options, value);
  return {};
}

Result<> set_style(Options& options, Text value) {
  const std::string style = to_lower(value);
  if (style != "ctest" && style != "rich") return fail("'{}' is neither ctest nor rich", value);
  options.style = style == "rich" ? ConsoleStyle::kRich : ConsoleStyle::kCtest;
  return {};
}

Result<> set_no_tests(Options& options, Text value) {
  if (value != "error" && value != "ignore") return fail("'{}' is neither error nor ignore", value);
  options.no_tests_is_error = value == "error";
  return {};
}

void include(Options& options, Text value) {
  options.filters.include = value;
}
void exclude(Options& options, Text value) {
  options.filters.exclude = value;
}
void include_label(Options& options, Text value) {
  options.filters.include_labels.push_back(value);
}
void exclude_label(Options& options, Text value) {
  options.filters.exclude_labels.push_back(value);
}
void list_only(Options& options, Text /*none*/) {
  options.list_only = true;
}
void verbose(Options& options, Text /*none*/) {
  options.console.verbose = true;
}
void output_on_failure(Options& options, Text value) {
  options.console.output_on_failure =
      value != "0" && to_lower(value) != "off" && to_lower(value) != "false" && to_lower(value) != "no";
}
void help(Options& options, Text /*none*/) {
  options.command = Command::kHelp;
}
void version(Options& options, Text /*none*/) {
  options.command = Command::kVersion;
}
void nothing(Options& /*options*/, Text /*none*/) {}

Flag later(std::string_view name, std::string_view variable) {
  return {.names = {name}, .variable = variable};
}

}  // namespace

const std::vector<Flag>& all_flags() {
  static const std::vector<Flag> kFlags{
      {{"-j", "--parallel"}, "[N]", "run up to N tests at once, as memory allows", set_jobs, "CTEST_PARALLEL_LEVEL"},
      {{"-R", "--tests-regex"}, "REGEX", "only tests whose name matches", just<include>},
      {{"-E", "--exclude-regex"}, "REGEX", "not tests whose name matches", just<exclude>},
      {{"-L", "--label-regex"}, "REGEX", "only tests with a label that matches", just<include_label>},
      {{"-LE", "--label-exclude"}, "REGEX", "not tests with a label that matches", just<exclude_label>},
      {{"-N", "--show-only"}, "", "list the tests and run none", just<list_only>},
      {{"-V", "--verbose"}, "", "show all output as it comes", just<verbose>},
      {{"-C", "--build-config"}, "NAME", "the configuration of a multi-config tree", set_text<&Options::configuration>},
      {{"--test-dir"}, "DIR", "the build folder (default: this one)", set_text<&Options::test_dir>},
      {{"--output-on-failure"},
       "",
       "show the output of tests that fail",
       just<output_on_failure>,
       "CTEST_OUTPUT_ON_FAILURE"},
      {{"--timeout"}, "TIME", "for tests that have no TIMEOUT", set_time<&run::Limits::timeout>},
      {{"--no-tests"}, "error|ignore", "whether selecting no test is a failure", set_no_tests, "CTEST_NO_TESTS_ACTION"},
      {{"--gpu-limit"}, "SIZE", "the most to reserve on each GPU", set_limit<&run::Limits::gpu>, "TESTBERTH_GPU_LIMIT"},
      {{"--host-limit"},
       "SIZE",
       "the most host memory to reserve",
       set_limit<&run::Limits::host>,
       "TESTBERTH_HOST_LIMIT"},
      {{"--hold-limit"},
       "TIME",
       "how long to wait for others' memory (30s)",
       set_time<&run::Limits::hold>,
       "TESTBERTH_HOLD_LIMIT"},
      {{"--output-json"},
       "FILE",
       "write verdicts, peaks and findings",
       set_text<&Options::output_json>,
       "TESTBERTH_OUTPUT_JSON"},
      {{"--output-journal"},
       "FILE",
       "write every event, for `testberth report`",
       set_text<&Options::output_journal>,
       "TESTBERTH_OUTPUT_JOURNAL"},
      {{"--style"}, "ctest|rich", "the console (default: rich on a terminal)", set_style, "TESTBERTH_STYLE"},
      {{"-h", "--help"}, "", "show this", just<help>},
      {{"--version"}, "", "show the version", just<version>},

      // `make test` passes it, and it changes nothing in ctest's test mode either.
      {{"--force-new-ctest-process"}, "", "", just<nothing>},

      later("--per-gpu", "TESTBERTH_PER_GPU"),
      later("--select", "TESTBERTH_SELECT"),
      later("--history", "TESTBERTH_HISTORY"),
      later("--deadline", "TESTBERTH_DEADLINE"),
      later("--each-gpu", "TESTBERTH_EACH_GPU"),
      later("--validate", "TESTBERTH_VALIDATE"),
      later("--split", "TESTBERTH_SPLIT"),
      later("--shard", "TESTBERTH_SHARD"),
      later("--slurm", "TESTBERTH_SLURM"),
      later("--settings", "TESTBERTH_SETTINGS"),
      later("--output-junit", "TESTBERTH_OUTPUT_JUNIT"),
      later("--output-html", "TESTBERTH_OUTPUT_HTML"),
      later("--output-trace", "TESTBERTH_OUTPUT_TRACE"),
      {.names = split(
           "-A -D -F -FA -FC -FS -I -M -O -Q -S -SP -SR -T -U -VV -W -- --add-notes --build-and-test --dashboard "
           "--debug --exclude-from-file --extra-submit --extra-verbose --fixture-exclude-any --fixture-exclude-cleanup "
           "--fixture-exclude-setup --group --interactive-debug-mode --list-presets --max-width "
           "--no-compress-output --no-label-summary --no-subproject-summary --output-log --overwrite --preset "
           "--presets-file --print-labels --progress --quiet --repeat --repeat-until-fail --rerun-failed "
           "--resource-spec-file --schedule-random --schedule-random-seed --script --script-new-process "
           "--show-line-numbers --stop-on-failure --stop-time --test-action --test-load --test-model "
           "--test-output-size-failed --test-output-size-passed --test-output-truncation --test-timeout "
           "--tests-from-file --tests-information --track --union",
           ' ')},
  };
  return kFlags;
}

std::string help_text() {
  std::string text =
      "testberth runs a CMake build's tests as ctest does, and never more of them at\n"
      "once than fit in GPU and host memory.\n\n"
      "  testberth -j8                      run the tests in this build folder\n"
      "  testberth -j8 -L gpu --gpu-limit 50% --output-json report.json\n"
      "  testberth report [JOURNAL]         show the last run here again\n\n";
  for (const Flag& flag : all_flags()) {
    if (flag.help.empty()) continue;
    const std::string usage = fmt::format("{} {}", join({flag.names.begin(), flag.names.end()}, ", "), flag.value);
    text += fmt::format("  {:<29}{}\n", usage, flag.help);
  }
  return text + "\nSizes are like 512M, 6GiB or 25%. Times are like 90, 90s or 1h30m.\n";
}

Environment without_own_variables(Environment environment) {
  for (const Flag& flag : all_flags()) {
    if (flag.variable.starts_with("TESTBERTH_")) environment.erase(std::string(flag.variable));
  }
  return environment;
}

}  // namespace testberth::cli
