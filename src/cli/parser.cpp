#include "cli/parser.h"

#include <algorithm>

#include "app/job.h"
#include "app/source_choice.h"
#include "base/parsing.h"
#include "base/paths.h"
#include "cli/flags.h"
#include "cli/subcommands.h"
#include "sources/ctest/presets.h"
#include "suite/cmake_values.h"
#include "suite/test_keys.h"

namespace testberth::cli {
namespace {

using Words = std::vector<std::string>;

const Flag* find_flag(std::string_view name) {
  const auto has_name = [name](const Flag& flag) { return std::ranges::find(flag.names, name) != flag.names.end(); };
  const auto flag = std::ranges::find_if(all_flags(), has_name);
  return flag == all_flags().end() ? nullptr : &*flag;
}

std::string suggest_command(const std::string& word) {
  std::vector<std::string_view> names;
  for (const Subcommand& known : all_subcommands()) names.push_back(known.name);
  return suggestion(word, names);
}

// -DNAME=value, or a page of CMake's manual.
bool is_for_another_mode(std::string_view name) {
  return name.starts_with("-D") || name.starts_with("--help-");
}

Result<> apply(const Flag& flag, std::string_view given_as, const std::string& value, Options& options) {
  options.given.insert(flag.names.back());
  const auto applied = flag.apply(options, value);
  return applied ? applied : fail("{}: {}", given_as, applied.error().message);
}

// From a variable or a setting, where a flag that takes no value is a switch.
Result<> apply_unless_given(const Flag& flag, std::string_view given_as, const std::string& value, Options& options) {
  if (options.given.contains(flag.names.back())) return {};
  if (!flag.value.empty()) return apply(flag, given_as, value, options);

  // To ctest, whatever is not off is on.
  const Result<bool> is_on = flag.variable.starts_with("CTEST_") ? !suite::is_off(value) : suite::parse_switch(value);
  if (!is_on) return fail("{}: {}", given_as, is_on.error().message);
  options.given.insert(flag.names.back());  // also when it is off, so that the settings do not turn it on
  return *is_on ? apply(flag, given_as, value, options) : Result<>();
}

class Parser {
 public:
  Parser(const Words& arguments, Options& options)
      : next_(arguments.begin()), end_(arguments.end()), options_(options) {}

  Result<> parse() {
    if (next_ != end_ && !next_->starts_with('-')) TRY(read_command(*next_++));
    while (next_ != end_ && options_.command != Command::kHandToCtest) {
      const std::string& word = *next_++;
      const bool begins_command =
          wraps_command() && !word.starts_with('-') && options_.operands.size() == subcommand_->most_operands;
      if (word == "--" || begins_command) {
        options_.test_arguments.insert(options_.test_arguments.end(), begins_command ? next_ - 1 : next_, end_);
        break;
      }
      TRY(word.starts_with('-') && word != "-" ? read_flag(word) : read_operand(word));
    }
    if (options_.command == Command::kRun && options_.suite_kind == SuiteKind::kCommands)
      return check_list_of_commands();
    if (!wraps_command() || options_.command == Command::kHelp) return {};
    if (options_.operands.size() < subcommand_->most_operands)
      return fail("a step needs a name: testberth step NAME -- COMMAND");
    return options_.test_arguments.empty() ? fail("testberth {} needs a command to run", subcommand_->name)
                                           : Result<>();
  }

  [[nodiscard]] bool wraps_command() const { return subcommand_ != nullptr && subcommand_->wraps_command; }
  [[nodiscard]] bool heeds(const Flag& flag) const { return subcommand_ == nullptr || subcommand_->takes(flag); }

 private:
  [[nodiscard]] Result<> check_list_of_commands() const {
    if (options_.operands.empty()) return fail("testberth commands needs a file, or - for standard input");
    return options_.test_arguments.empty() ? Result<>() : fail("testberth commands takes nothing after --");
  }

  Result<> read_command(const std::string& word) {
    if (word == "help") {
      if (next_ != end_ && *next_ == "all") {
        options_.help_topic = *next_++;
      } else if (next_ != end_) {
        if (std::ranges::count(all_subcommands(), *next_, &Subcommand::name) == 0)
          return fail("there is no command '{}'{}", *next_, suggest_command(*next_));
        TRY(read_command(*next_++));
      }
      options_.command = Command::kHelp;
      return {};
    }
    const auto found = std::ranges::find(all_subcommands(), word, &Subcommand::name);
    if (found == all_subcommands().end()) return read_operand(word);
    subcommand_ = &*found;
    options_.command = found->command;
    options_.suite_kind = found->suite_kind;
    options_.help_topic = found->name;
    return {};
  }

  Result<> read_operand(const std::string& word) {
    if (subcommand_ == nullptr) {
      return fail("unexpected word '{}'; choose tests with -R, and the build folder with --test-dir{}", word,
                  suggest_command(word));
    }
    if (options_.operands.size() < subcommand_->most_operands) {
      options_.operands.push_back(word);
      return {};
    }
    return fail("unexpected word '{}' for testberth {}{}", word, subcommand_->name, hint_for_pytest());
  }

  [[nodiscard]] const char* hint_for_pytest() const {
    return options_.suite_kind == SuiteKind::kPytest ? "; pytest's own arguments go after --" : "";
  }

  [[nodiscard]] Result<> refuse_unknown(const std::string& name) const {
    if (*hint_for_pytest() != '\0') return fail("unknown flag {}{}", name, hint_for_pytest());
    std::vector<std::string_view> names;
    for (const Flag& flag : all_flags()) names.insert(names.end(), flag.names.begin(), flag.names.end());
    const std::string hint = suggestion(name, names);
    return fail("unknown flag {}{}", name, hint.empty() ? "; see testberth --help" : hint);
  }

  Result<> read_flag(const std::string& word) {
    const size_t equals = word.find('=');
    std::string name = word.substr(0, equals);
    std::optional<std::string> value;
    if (equals != std::string::npos) {
      value = word.substr(equals + 1);
    } else if (word.starts_with("-j") && word.size() > 2) {  // the one flag that ctest lets touch its value
      name = "-j";
      value = word.substr(2);
    }
    const Flag* flag = find_flag(name);
    if (flag == nullptr && is_for_another_mode(name)) flag = find_flag("-S");
    if (flag == nullptr) return refuse_unknown(name);
    TRY(check_fits_command(*flag, name));
    if (flag->value.empty() && value) return fail("{} takes no value", name);

    const bool is_optional = flag->value.starts_with('[');
    const bool takes_next = !flag->value.empty() && !flag->value.starts_with("[=") && next_ != end_ &&
                            (is_optional ? !next_->starts_with('-') : find_flag(*next_) == nullptr);
    const bool names_format = name == "--show-only" && next_ != end_ && (*next_ == "json-v1" || *next_ == "human");
    if (!value && (takes_next || names_format)) value = *next_++;
    if (!value && !flag->value.empty() && !is_optional) return fail("{} needs a value: {} {}", name, name, flag->value);
    return apply(*flag, name, value.value_or(""), options_);
  }

  [[nodiscard]] Result<> check_fits_command(const Flag& flag, const std::string& name) const {
    const std::string_view known_as = flag.names.back();
    if (subcommand_ == nullptr)
      return flag.scope != Scope::kCommands
                 ? Result<>()
                 : fail("{} does not apply to a run of tests{}", name,
                        name.ends_with("-memory") ? "; a test's size goes under [[tests]] in testberth.toml" : "");
    return known_as == "--help" || subcommand_->takes(flag) ||
                   (flag.scope == Scope::kInternal && subcommand_->command == Command::kRun)
               ? Result<>()
               : fail("{} does not apply to testberth {}{}", name, subcommand_->name, hint_for_pytest());
  }

  const Subcommand* subcommand_ = nullptr;
  Words::const_iterator next_;
  Words::const_iterator end_;
  Options& options_;
};

Result<> read_variables(const Parser& parser, Options& options) {
  for (const Flag& flag : all_flags()) {
    const auto variable = options.environment.find(flag.variable);
    if (flag.variable.empty() || variable == options.environment.end() || !parser.heeds(flag)) continue;
    const std::string value(trim(variable->second));
    if (flag.names.front() == "-j") {
      // To ctest an empty CTEST_PARALLEL_LEVEL is a bare -j, and one that is no number means nothing.
      static_cast<void>(apply_unless_given(flag, flag.variable, value, options));
    } else if (!value.empty()) {
      TRY(apply_unless_given(flag, flag.variable, value, options));
    }
  }
  return {};
}

// Sets the flag that the key names, unless that has been set.
Result<> apply_setting(Options& options, const suite::Setting& setting) {
  std::vector<std::string_view> keys;
  for (const Flag& flag : all_flags()) {
    if (!flag.variable.starts_with("TESTBERTH_") || flag.names.back() == "--settings") continue;
    keys.push_back(flag.names.back().substr(2));
    if (keys.back() == setting.key)
      return apply_unless_given(flag, setting.place + ": " + setting.key, setting.value, options);
  }
  const bool is_a_flag = find_flag("--" + setting.key) != nullptr;
  return fail("{}: there is no setting '{}'{}", setting.place, setting.key,
              is_a_flag ? "; that flag is for the command line only" : suggestion(setting.key, keys));
}

bool is_answered_at_once(Command command) {
  return command == Command::kHelp || command == Command::kVersion || command == Command::kListPresets ||
         command == Command::kHandToCtest;
}

bool reads_settings(Command command) {
  return command == Command::kRun || command == Command::kReport || command == Command::kHistory ||
         command == Command::kBudget;
}

Result<> check_features(const Options& options) {
  const auto lacks = [](std::string_view what, std::string_view instead) {
    return fail("{} is not available on {}; {}", what, platform::kConventions.system, instead);
  };
  if (options.suite_kind == SuiteKind::kPytest && !platform::kFeatures.pytest)
    return lacks("testberth pytest", "`testberth exec -- pytest` runs the suite as one command");
  if (options.is_on_slurm() && !platform::kFeatures.slurm) return lacks("--slurm", "--shard also divides a suite");
  if (options.limits.probes_cuda && !platform::kFeatures.cuda_probe)
    return lacks("--cuda-probe", "without it CUDA's memory is watched, but not held");
  std::error_code ignored;
  const app::ReportFiles& reports = options.reports;
  for (const std::string& path : {path_text(std::filesystem::current_path(ignored)), options.test_dir,
                                  options.history_file, reports.html, reports.journal, reports.json, reports.junit,
                                  reports.trace, value_of(options.environment, "TESTBERTH_STATE_DIR")}) {
    if (is_on_unusable_share(path))
      return fail("{} is on a share; give that a drive letter, with pushd or net use", path);
  }
  return {};
}

Result<> check_combinations(const Options& options) {
  if (options.limits.enforces_gpu && !options.given.contains("--gpu-limit"))
    return fail("--enforce-gpu-limit needs a --gpu-limit");
  if (options.shard && (options.ctest.rerun_failed || options.ctest.resume))
    return fail(
        "--shard cannot be used with --rerun-failed or -F, since this folder's last run would change the split");
  if (options.is_on_slurm() && options.asks_why)
    return fail("--why cannot be used with --slurm, since its trials would run on this machine");
  if (options.is_on_slurm() && options.suite_kind == SuiteKind::kCommands && options.operands.front() == "-")
    return fail("--slurm needs the commands in a file, which its jobs can read too");
  return {};
}

// Each kind of suite does by default what its own runner does.
Result<> apply_habits(Options& options) {
  const auto by_default = [&](std::string_view name, const std::string& value) {
    return apply_unless_given(*find_flag(name), name, value, options);
  };
  if (options.suite_kind == SuiteKind::kMeson) return by_default("-j", "");
  if (options.suite_kind != SuiteKind::kPytest) return {};
  TRY(by_default("--no-tests", "error"));
  return by_default("--output-on-failure", "on");
}

// A worker has its submitter's arguments. Which tests run, until when, and what is kept of them is for the submitter.
void leave_to_submitter(Options& options) {
  options.shard.reset();
  options.ctest.resume = false;
  options.limits.stop_after.reset();
  options.deadline.reset();
  options.history_file.clear();
}

}  // namespace

Result<Options> parse_options(const Words& arguments, const Environment& environment) {
  Options options{.environment = environment};
  Parser parser(arguments, options);
  TRY(parser.parse());
  if (is_answered_at_once(options.command)) return options;
  if (!options.preset.empty()) {
    TRY_LET(preset, ctest::apply_preset(options.presets_file, options.preset, environment));
    options = {.environment = std::move(preset.environment), .test_arguments = std::move(preset.test_arguments)};
    TRY(Parser(preset.arguments, options).parse());
    TRY(Parser(arguments, options).parse());
  }
  TRY(read_variables(parser, options));
  options.warnings = warnings_of_variables(options.environment);
  options.began = app::unix_now();
  options.inherited = without_own_variables(options.environment);
  options.slurm.arguments = arguments;
  options.slurm.environment = environment;
  TRY(suite::check_patterns(options.filters));
  options.console.configuration = options.configuration;
  options.console.filtered_by_name = !options.filters.include.empty() || !options.filters.exclude.empty();
  return options;
}

Result<Options> with_settings(Options options) {
  TRY(check_features(options));
  if (!reads_settings(options.command)) return options;
  // If the folder cannot be opened, the command will say so.
  const std::string file = options.settings_file.empty() ? app::settings_file_of(options) : options.settings_file;
  if (!file.empty()) TRY(assign(options.settings, suite::read_settings(file)));
  for (const suite::Setting& setting : options.settings.flags) TRY(apply_setting(options, setting));
  TRY(check_features(options));
  TRY(apply_habits(options));
  if (options.command == Command::kRun) TRY(check_combinations(options));
  if (options.is_worker()) leave_to_submitter(options);
  return options;
}

}  // namespace testberth::cli
