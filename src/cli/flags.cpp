#include "cli/flags.h"

#include <algorithm>
#include <random>

#include "cli/flag_values.h"
#include "suite/test_keys.h"

namespace testberth::cli {
namespace {

template <class Target, class Value>
Result<> set(Target& target, const Value& value) {
  target = value;
  return {};
}

// A bare -j is for all the cores, which other jobs may want too.
Result<> set_jobs(run::Limits& limits, const std::string& text) {
  TRY(assign(limits.jobs, parse_jobs(text)));
  limits.shared_cores = text.empty() ? limits.jobs : 0;
  return {};
}

Result<Seconds> parse_patience(const std::string& text) {
  return parse_duration(text).map([](Seconds seconds) { return seconds > 0 ? seconds : kNever; });
}

Result<> ask_for_help(Options& options, const std::string& topic) {
  if (!topic.empty()) options.help_topic = topic;
  return set(options.command, Command::kHelp);
}

// A second would silently turn a hunt for flaky tests into a retry.
Result<> set_repeat(Options& options, const std::string& text) {
  if (options.repeat && options.repeat->times > 1) return fail("it is given twice, perhaps once by a preset");
  return assign(options.repeat, suite::parse_repeat(text));
}

// With no step named, ctest would run nothing and pass.
Result<> set_model(Options& options, const std::string& text) {
  options.ctest.writes_test_xml = true;
  return assign(options.ctest.dashboard_model,
                parse_choice<const char*>(
                    text, {{"Experimental", "Experimental"}, {"Nightly", "Nightly"}, {"Continuous", "Continuous"}}));
}

Result<> set_dashboard_step(Options& options, const std::string& step) {
  const bool is_of_tests = step == "ExperimentalTest" || step == "NightlyTest" || step == "ContinuousTest";
  return is_of_tests ? set_model(options, step.substr(0, step.rfind("Test")))
                     : set(options.command, Command::kHandToCtest);
}

Result<> overwrite(Options& options, const std::string& line) {
  if (line.find('=') == std::string::npos) return fail("'{}' is not KEY=VALUE", line);
  return set(options.ctest.overwritten.emplace_back(), line);
}

Result<> set_key(Options& options, const char* key, const std::string& value) {
  options.command_keys.push_back({key, value});
  return {};
}

}  // namespace

// A flag's effect on the options `o`, given the value `v`.
#define SETS(...) \
  []([[maybe_unused]] Options& o, [[maybe_unused]] const std::string& v) -> Result<> { return __VA_ARGS__; }

const std::vector<Flag>& all_flags() {
  static const std::vector<Flag> kFlags{
      {{"-j", "--parallel"},
       "[N]",
       "run up to N tests at once, as memory allows",
       SETS(set_jobs(o.limits, v)),
       "CTEST_PARALLEL_LEVEL"},
      {{"-R", "--tests-regex"}, "REGEX", "only tests whose name matches", SETS(set(o.filters.include, v))},
      {{"-E", "--exclude-regex"}, "REGEX", "not tests whose name matches", SETS(set(o.filters.exclude, v))},
      {{"-L", "--label-regex"},
       "REGEX",
       "only tests with a label that matches",
       SETS(set(o.filters.include_labels.emplace_back(), v))},
      {{"-LE", "--label-exclude"},
       "REGEX",
       "not tests with a label that matches",
       SETS(set(o.filters.exclude_labels.emplace_back(), v))},
      {{"--select"},
       "EXPR",
       "only tests like 'gpu & !slow & time < 5s'",
       SETS(set(o.filters.expression, v)),
       "TESTBERTH_SELECT"},
      {{"--rerun-failed"}, "", "only the tests that failed last time", SETS(set(o.ctest.rerun_failed, true))},
      {{"-N", "--show-only"},
       "[=FORMAT]",
       "list the tests and run none",
       SETS(assign(o.listing, parse_choice<app::Listing>(v, {{"", app::Listing::kNames},
                                                             {"human", app::Listing::kNames},
                                                             {"json-v1", app::Listing::kJson}})))},
      {{"-V", "--verbose"}, "", "show all output as it comes", SETS(set(o.console.verbose, true))},
      {{"-C", "--build-config"},
       "NAME",
       "the configuration of a multi-config tree",
       SETS(set(o.configuration, v)),
       "",
       Scope::kCtest},
      {{"--build-dir", "--test-dir"},
       "DIR",
       "the suite's folder (default: this one)",
       SETS(set(o.test_dir, v.empty() ? "." : v))},
      {{"--preset"}, "NAME", "a test preset from CMakePresets.json", SETS(set(o.preset, v)), "", Scope::kCtest},
      {{"--output-on-failure"},
       "",
       "show the output of tests that fail",
       SETS(set(o.console.output_on_failure, true)),
       "CTEST_OUTPUT_ON_FAILURE"},
      {{"--timeout"},
       "TIME",
       "the time limit, where a test has none of its own",
       SETS(assign(o.limits.timeout, parse_duration(v)))},
      {{"--split"},
       "[=scratch]",
       "run test programs case by case",
       SETS(assign(o.split, suite::parse_split(v.empty() ? "on" : v))),
       "TESTBERTH_SPLIT"},
      {{"--collect-timeout"},
       "TIME",
       "for pytest to start and collect (5m)",
       SETS(assign(o.collect_timeout, parse_patience(v))),
       "TESTBERTH_COLLECT_TIMEOUT"},
      {{"--gpu-limit"},
       "SIZE",
       "the most to reserve on each GPU",
       SETS(assign(o.limits.gpu, parse_limit(v))),
       "TESTBERTH_GPU_LIMIT"},
      {{"--enforce-gpu-limit"},
       "",
       "make each GPU seem that small to the tests",
       SETS(set(o.limits.enforces_gpu, true)),
       "TESTBERTH_ENFORCE_GPU_LIMIT"},
      {{"--cuda-probe"},
       "on|off",
       "count and hold CUDA's allocations (off)",
       SETS(assign(o.limits.probes_cuda, parse_choice<bool>(v, {{"on", true}, {"off", false}}))),
       "TESTBERTH_CUDA_PROBE"},
      {{"--per-gpu"},
       "N",
       "the most tests on one GPU at a time",
       SETS(assign(o.limits.per_gpu, parse_positive(v))),
       "TESTBERTH_PER_GPU"},
      {{"--host-limit"},
       "SIZE",
       "the most host memory to reserve",
       SETS(assign(o.limits.host, parse_limit(v))),
       "TESTBERTH_HOST_LIMIT"},
      {{"--hold-limit"},
       "TIME",
       "how long to wait for others' memory (30s)",
       SETS(assign(o.limits.hold, parse_duration(v))),
       "TESTBERTH_HOLD_LIMIT"},
      {{"--reruns"},
       "evidence|never",
       "whether a test may be started twice (evidence)",
       SETS(assign(o.limits.allows_reruns, parse_choice<bool>(v, {{"evidence", true}, {"never", false}}))),
       "TESTBERTH_RERUNS"},
      {{"--history"},
       "FILE",
       "a text history to start from and update",
       SETS(assign(o.history_file, parse_path(v))),
       "TESTBERTH_HISTORY"},
      {{"--shard"},
       "I/N",
       "run the Ith of N parts of equal time",
       SETS(assign(o.shard, parse_shard(v))),
       "TESTBERTH_SHARD"},
      {{"--slurm"},
       "N",
       "run the tests in N Slurm jobs",
       SETS(assign(o.slurm.workers, parse_positive(v))),
       "TESTBERTH_SLURM"},
      {{"--sbatch"},
       "OPTIONS",
       "for those jobs, like '--gres=gpu:1 -t 30'",
       SETS(add_sbatch_options(o.slurm.options, v)),
       "TESTBERTH_SBATCH"},
      {{"--slurm-silence"},
       "TIME",
       "after which a job counts as lost (30s)",
       SETS(assign(o.slurm.silence, parse_silence(v))),
       "TESTBERTH_SLURM_SILENCE"},
      {{"--deadline"},
       "TIME",
       "the job's time limit: stop and report before it",
       SETS(assign(o.deadline, parse_duration(v))),
       "TESTBERTH_DEADLINE"},
      {{"--why"}, "", "afterwards, find out why tests failed", SETS(set(o.asks_why, true)), "TESTBERTH_WHY"},
      {{"--each-gpu"},
       "",
       "run each test on every kind of GPU",
       SETS(set(o.limits.on_each_gpu, true)),
       "TESTBERTH_EACH_GPU"},
      {{"--try-barriers"},
       "",
       "see whether barriers cure a failing Vulkan test",
       SETS(set(o.limits.tries_barriers, true)),
       "TESTBERTH_TRY_BARRIERS"},
      {{"--validate"},
       "",
       "turn on Vulkan's validation layer",
       SETS(set(o.limits.validates, true)),
       "TESTBERTH_VALIDATE"},
      {{"--capture"},
       "pipe|lines|pty",
       "lines or pty give each line its true time",
       SETS(assign(o.capture, suite::parse_capture(v))),
       "TESTBERTH_CAPTURE"},
      {{"--log-limit"},
       "SIZE",
       "the most to keep of a test's output (16MiB)",
       SETS(assign(o.limits.log, parse_amount(v))),
       "TESTBERTH_LOG_LIMIT"},
      {{"--output-junit"}, "FILE", "write JUnit XML", SETS(set(o.reports.junit, v)), "TESTBERTH_OUTPUT_JUNIT"},
      {{"--output-json"},
       "FILE",
       "write verdicts, peaks and findings",
       SETS(assign(o.reports.json, parse_path(v))),
       "TESTBERTH_OUTPUT_JSON"},
      {{"--output-html"},
       "FILE",
       "write a page with the timeline and the logs",
       SETS(assign(o.reports.html, parse_path(v))),
       "TESTBERTH_OUTPUT_HTML"},
      {{"--output-trace"},
       "FILE",
       "write a trace for Perfetto",
       SETS(assign(o.reports.trace, parse_path(v))),
       "TESTBERTH_OUTPUT_TRACE"},
      {{"--output-journal"},
       "FILE",
       "write every event, for `testberth report`",
       SETS(assign(o.reports.journal, parse_path(v))),
       "TESTBERTH_OUTPUT_JOURNAL"},
      {{"--settings"},
       "FILE",
       "in place of testberth.toml",
       SETS(assign(o.settings_file, parse_path(v))),
       "TESTBERTH_SETTINGS"},
      {{"--rules"},
       "FILE",
       "your own rules for the causes of failure",
       SETS(assign(o.rules_file, parse_path(v))),
       "TESTBERTH_RULES"},
      {{"--style"},
       "ctest|ctest-only|rich",
       "the console (default: rich on a terminal)",
       SETS(assign(o.style, parse_choice<app::ConsoleStyle>(v, {{"ctest", app::ConsoleStyle::kCtest},
                                                                {"ctest-only", app::ConsoleStyle::kCtestOnly},
                                                                {"rich", app::ConsoleStyle::kRich}}))),
       "TESTBERTH_STYLE"},
      {{"-h", "--help"}, "[=all]", "show the help", SETS(ask_for_help(o, v))},
      {{"--version"}, "", "show the version", SETS(set(o.command, Command::kVersion))},

      {{"--slurm-worker"}, "FOLDER", "", SETS(assign(o.worker_folder, parse_path(v))), "", Scope::kInternal},
      // Only for commands.
      {{"--python"},
       "PATH",
       "the interpreter whose pytest to run",
       SETS(assign(o.python, parse_path(v))),
       "TESTBERTH_PYTHON",
       Scope::kCommands},
      {{"--json"}, "", "print JSON", SETS(set(o.as_json, true)), "", Scope::kCommands},
      {{"--markdown"}, "", "print Markdown, for a pull request", SETS(set(o.as_markdown, true)), "", Scope::kCommands},
      {{"--log"}, "NAME", "print a test's log, with each line's time", SETS(set(o.log_of, v)), "", Scope::kCommands},
      {{"--name"},
       "NAME",
       "to learn the command by (default: its words)",
       SETS(set(o.command_name, v)),
       "",
       Scope::kCommands},
      {{"--gpu-memory"},
       "SIZE",
       "to reserve until it has been measured",
       SETS(set_key(o, "gpu-memory", v)),
       "",
       Scope::kCommands},
      {{"--host-memory"},
       "SIZE",
       "to reserve until it has been measured",
       SETS(set_key(o, "host-memory", v)),
       "",
       Scope::kCommands},
      {{"--gpus"}, "N", "how many GPUs it needs, or all", SETS(set_key(o, "gpus", v)), "", Scope::kCommands},
      {{"--exclusive"}, "", "give it its GPU to itself", SETS(set_key(o, "exclusive", "true")), "", Scope::kCommands},

      // The rest of ctest's test mode.
      {{"-I", "--tests-information"},
       "RANGE",
       "only the tests start,end,stride,number...",
       SETS(set(o.filters.indexes, v))},
      {{"-U", "--union"}, "[ANY]", "the tests of -I and those of -R", SETS(set(o.filters.is_union, true))},
      {{"--tests-from-file"}, "FILE", "only the tests that it names, one a line", SETS(set(o.filters.names_file, v))},
      {{"--exclude-from-file"}, "FILE", "not the tests that it names", SETS(set(o.filters.excluded_names_file, v))},
      {{"-FA", "--fixture-exclude-any"},
       "REGEX",
       "add no tests for fixtures that match",
       SETS(set(o.filters.without_any_fixtures, v))},
      {{"-FS", "--fixture-exclude-setup"}, "REGEX", "add no setups for them", SETS(set(o.filters.without_setups, v))},
      {{"-FC", "--fixture-exclude-cleanup"},
       "REGEX",
       "add no cleanups for them",
       SETS(set(o.filters.without_cleanups, v))},
      {{"-F"}, "", "go on with a run that was interrupted", SETS(set(o.ctest.resume, true)), "", Scope::kCtest},
      {{"--no-tests"},
       "error|ignore",
       "what it means if no test is chosen",
       SETS(assign(o.console.no_tests, parse_choice<report::NoTests>(v, {{"error", report::NoTests::kError},
                                                                         {"ignore", report::NoTests::kIgnored}}))),
       "CTEST_NO_TESTS_ACTION"},
      {{"--print-labels"}, "", "list the labels and run no test", SETS(set(o.listing, app::Listing::kLabels))},
      {{"--list-presets"}, "", "list the test presets", SETS(set(o.command, Command::kListPresets)), "", Scope::kCtest},
      {{"--presets-file"},
       "FILE",
       "in place of CMakePresets.json",
       SETS(assign(o.presets_file, parse_path(v))),
       "",
       Scope::kCtest},
      {{"--overwrite"},
       "KEY=VALUE",
       "in place of a line of DartConfiguration.tcl",
       SETS(overwrite(o, v)),
       "",
       Scope::kCtest},
      {{"--repeat"}, "MODE:N", "until-fail, until-pass or after-timeout", SETS(set_repeat(o, v))},
      {{"--repeat-until-fail"}, "N", "the same as --repeat until-fail:N", SETS(set_repeat(o, "until-fail:" + v))},
      {{"--stop-on-failure"}, "", "start no test after one has failed", SETS(set(o.limits.stop_on_failure, true))},
      {{"--stop-time"},
       "HH:MM:SS",
       "stop the tests at this time of day",
       SETS(assign(o.limits.stop_after, parse_stop_time(v)))},
      {{"--test-load"},
       "N",
       "start no test that would raise the load past N",
       SETS(assign(o.limits.load, parse_count(v)))},
      {{"--resource-spec-file"},
       "FILE",
       "the resources for RESOURCE_GROUPS",
       SETS(set(o.ctest.resource_spec_file, v)),
       "",
       Scope::kCtest},
      {{"--schedule-random"},
       "",
       "run the tests in a random order",
       SETS(set(o.random_seed, o.random_seed.value_or(std::random_device()())))},
      {{"--schedule-random-seed"},
       "N",
       "the same, in an order that can be repeated",
       SETS(assign(o.random_seed, parse_count(v)))},
      {{"--interactive-debug-mode"},
       "0|1",
       "whether tests are told that somebody is there",
       SETS(assign(o.ctest.interactive, suite::parse_switch(v))),
       "",
       Scope::kCtest},
      {{"-VV", "--extra-verbose", "--debug"}, "", "the same as -V", SETS(set(o.console.verbose, true))},
      {{"-Q", "--quiet"}, "", "print only errors", SETS(set(o.quiet, true))},
      {{"-O", "--output-log"}, "FILE", "copy all that is printed there", SETS(set(o.output_log, v))},
      {{"-W", "--max-width"},
       "N",
       "the width for tests' names in ctest's lines",
       SETS(assign(o.console.name_width, parse_count(v).map([](int width) { return std::min(width, 10'000); })))},
      {{"--no-label-summary"}, "", "leave out the times by label", SETS(set(o.console.label_summary, false))},
      {{"--no-subproject-summary"},
       "",
       "leave out the times by subproject",
       SETS(set(o.console.subproject_summary, false))},
      {{"--test-output-size-passed"},
       "BYTES",
       "the most of a passed test's output in XML",
       SETS(assign(o.ctest.passed_output, parse_count(v))),
       "",
       Scope::kCtest},
      {{"--test-output-size-failed"},
       "BYTES",
       "the most of a failed test's output in XML",
       SETS(assign(o.ctest.failed_output, parse_count(v))),
       "",
       Scope::kCtest},
      {{"--test-output-truncation"},
       "MODE",
       "which part is cut: tail, middle or head",
       SETS(assign(o.ctest.truncation, report::parse_truncation(v))),
       "",
       Scope::kCtest},
      {{"-M", "--test-model"},
       "MODEL",
       "Experimental, Nightly or Continuous",
       SETS(set_model(o, v)),
       "",
       Scope::kCtest},
      {{"-T", "--test-action"},
       "ACTION",
       "Test writes Test.xml; others go to ctest",
       SETS(to_lower(v) == "test" ? set(o.ctest.writes_test_xml, true) : set(o.command, Command::kHandToCtest)),
       "",
       Scope::kCtest},
      {{"-D", "--dashboard"},
       "[STEP]",
       "ExperimentalTest is -M Experimental -T Test",
       SETS(set_dashboard_step(o, v)),
       "",
       Scope::kCtest},

      // These change nothing here. On a terminal the live view is the progress line.
      {{"--progress", "--force-new-ctest-process", "--no-compress-output", "--show-line-numbers"}, "", "", SETS({})},

      // ctest's other modes.
      {split("-A -S -SP -SR --add-notes --build-and-test --build-config-sample --build-exe-dir --build-generator "
             "--build-generator-platform --build-generator-toolset --build-makeprogram --build-noclean --build-nocmake "
             "--build-options --build-project --build-run-dir --build-target --build-two-config "
             "--collect-instrumentation --extra-submit --group --http-header "
             "--http1.0 --instrument --launch --script --script-new-process --script-run --source-dir "
             "--start-instrumentation --submit-index --test-command --test-timeout --tomorrow-tag --track "
             "--wait-and-collect-instrumentation",
             ' '),
       "[=ANY]", "", SETS(set(o.command, Command::kHandToCtest)), "", Scope::kCtest},
  };
  return kFlags;
}

#undef SETS

Environment without_own_variables(Environment environment) {
  for (const Flag& flag : all_flags()) {
    if (flag.variable.starts_with("TESTBERTH_")) environment.erase(std::string(flag.variable));
  }
  return environment;
}

std::vector<std::string> warnings_of_variables(const Environment& environment) {
  constexpr std::string_view kPrefix = "TESTBERTH_";
  // Those that stand for no flag: the user's, and then what testberth gives to its tests.
  std::vector<std::string_view> known = split(
      "JOB LEDGER_DIR NO_CUDA_PROBE NO_VULKAN_PROBE STATE_DIR FULL_BARRIERS LEASE PROBE PYTEST PYTEST_FOLDER "
      "PYTEST_SEEDED VULKAN_LAYER WORKER",
      ' ');
  for (const Flag& flag : all_flags()) {
    if (flag.variable.starts_with(kPrefix)) known.push_back(flag.variable.substr(kPrefix.size()));
  }
  std::vector<std::string> warnings;
  for (const auto& [name, value] : environment) {
    if (!is_same_variable(std::string_view(name).substr(0, kPrefix.size()), kPrefix)) continue;
    const std::string_view rest = std::string_view(name).substr(kPrefix.size());
    if (std::ranges::any_of(known, [&](std::string_view one) { return is_same_variable(one, rest); })) continue;
    std::string hint = suggestion(rest, known);
    if (!hint.empty()) hint.insert(hint.rfind(' ') + 1, kPrefix);
    warnings.push_back(fmt::format("there is no variable {}{}", name, hint));
  }
  return warnings;
}

}  // namespace testberth::cli
