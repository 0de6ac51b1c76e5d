#include "cli/options.h"

#include <algorithm>
#include <set>

#include "cli/flags.h"
#include "core/text.h"

namespace testberth::cli {
namespace {

const Flag* find_flag(std::string_view name) {
  const auto has_name = [name](const Flag& flag) { return std::ranges::find(flag.names, name) != flag.names.end(); };
  const auto flag = std::ranges::find_if(all_flags(), has_name);
  return flag == all_flags().end() ? nullptr : &*flag;
}

Result<> apply(const Flag& flag, std::string_view given_as, const std::string& value, Options& options) {
  if (flag.apply == nullptr) return fail("{} is not supported yet", given_as);
  const auto applied = flag.apply(options, value);
  return applied ? applied : fail("{}: {}", given_as, applied.error().message);
}

class Parser {
 public:
  explicit Parser(const std::vector<std::string>& arguments) : next_(arguments.begin()), end_(arguments.end()) {}

  Result<Options> parse(const Environment& environment) && {
    if (next_ != end_ && !next_->starts_with('-')) TRY(read_command(*next_++));
    while (next_ != end_) {
      const std::string& word = *next_++;
      TRY(word.starts_with('-') ? read_flag(word) : read_operand(word));
    }
    if (options_.command != Command::kHelp && options_.command != Command::kVersion) TRY(read_variables(environment));
    TRY(suite::check_patterns(options_.filters));
    options_.console.filtered_by_name = !options_.filters.include.empty() || !options_.filters.exclude.empty();
    return std::move(options_);
  }

 private:
  Result<> read_command(const std::string& word) {
    static const std::set<std::string_view> kLater{"budget",  "devices", "exec",   "explain",
                                                   "history", "launch",  "status", "step"};
    if (kLater.contains(word)) return fail("the command '{}' is not supported yet", word);
    if (word != "report") return read_operand(word);
    options_.command = Command::kReport;
    return {};
  }

  Result<> read_operand(const std::string& word) {
    if (options_.command != Command::kReport) {
      return fail("unexpected word '{}'; choose tests with -R, and the build folder with --test-dir", word);
    }
    if (!options_.journal.empty()) return fail("merging journals is not supported yet; name only one");
    options_.journal = word;
    return {};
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
    if (flag == nullptr) return fail("unknown flag {}; see testberth --help", name);
    if (flag->apply == nullptr) return apply(*flag, name, "", options_);
    if (options_.command == Command::kReport) TRY(check_fits_report(*flag, name));
    if (flag->value.empty() && value) return fail("{} is not supported yet", word);

    const bool is_optional = flag->value.starts_with('[');
    const bool has_next = next_ != end_ && (is_optional ? !next_->starts_with('-') : find_flag(*next_) == nullptr);
    if (!value && !flag->value.empty() && has_next) value = *next_++;
    if (!value && !flag->value.empty() && !is_optional) return fail("{} needs a value: {} {}", name, name, flag->value);
    given_.insert(flag);
    return apply(*flag, name, value.value_or(""), options_);
  }

  static Result<> check_fits_report(const Flag& flag, const std::string& name) {
    static const std::set<std::string_view> kFitting{"--test-dir", "--output-json", "--output-on-failure", "--style",
                                                     "--help"};
    return kFitting.contains(flag.names.back()) ? Result<>() : fail("{} does not apply to testberth report", name);
  }

  Result<> read_variables(const Environment& environment) {
    for (const Flag& flag : all_flags()) {
      const auto variable = environment.find(flag.variable);
      if (flag.variable.empty() || variable == environment.end() || given_.contains(&flag)) continue;
      const std::string value(trim(variable->second));
      if (flag.value.starts_with('[')) {
        // To ctest an empty CTEST_PARALLEL_LEVEL is a bare -j, and one that is no number means nothing.
        static_cast<void>(flag.apply(options_, value));
      } else if (!value.empty()) {
        TRY(apply(flag, flag.variable, value, options_));
      }
    }
    return {};
  }

  std::vector<std::string>::const_iterator next_;
  std::vector<std::string>::const_iterator end_;
  Options options_;
  std::set<const Flag*> given_;
};

}  // namespace

Result<Options> parse_options(const std::vector<std::string>& arguments, const Environment& environment) {
  return Parser(arguments).parse(environment);
}

}  // namespace testberth::cli
