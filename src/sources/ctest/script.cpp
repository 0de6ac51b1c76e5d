#include "sources/ctest/script.h"

#include <algorithm>
#include <optional>

#include "base/text.h"

namespace testberth::ctest {
namespace {

bool is_name_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

bool ends_unquoted_argument(char c) {
  return c == ' ' || c == '\t' || c == '\r' || c == '\n' || c == '(' || c == ')' || c == '#' || c == '"';
}

class Parser {
 public:
  explicit Parser(std::string_view source) : rest_(source) {}

  Result<std::vector<Invocation>> parse() {
    std::vector<Invocation> script;
    for (int previous_end = 0;; previous_end = line_) {
      TRY(skip_space_and_comments());
      if (rest_.empty()) return script;
      if (line_ == previous_end) return fail("{}: expected a new line after ')'", line_);
      TRY_LET(command, invocation());
      script.push_back(std::move(command));
    }
  }

 private:
  std::string_view take(size_t length) {
    const std::string_view taken = rest_.substr(0, length);
    line_ += static_cast<int>(std::ranges::count(taken, '\n'));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  // The number of '=' in the "[==[" that comes next, if one does.
  [[nodiscard]] std::optional<size_t> bracket_level() const {
    if (!rest_.starts_with('[')) return std::nullopt;
    const size_t end = rest_.find_first_not_of('=', 1);
    if (end == std::string_view::npos || rest_[end] != '[') return std::nullopt;
    return end - 1;
  }

  Result<std::string_view> bracketed(size_t level) {
    const int first_line = line_;
    take(level + 2);
    if (rest_.starts_with('\n')) take(1);
    const std::string closing = "]" + std::string(level, '=') + "]";
    const size_t end = rest_.find(closing);
    if (end == std::string_view::npos) return fail("{}: a bracket opens here and has no {}", first_line, closing);
    return take(end + closing.size()).substr(0, end);
  }

  Result<> skip_space_and_comments() {
    while (true) {
      take(rest_.find_first_not_of(" \t\r\n"));
      if (!rest_.starts_with('#')) return {};
      take(1);
      if (const auto level = bracket_level()) {
        TRY(bracketed(*level));
      } else {
        take(rest_.find('\n'));
      }
    }
  }

  // The length up to the first unescaped character for which `is_end` holds.
  [[nodiscard]] size_t length_until(auto is_end) const {
    size_t length = 0;
    while (length < rest_.size() && !is_end(rest_[length])) length += rest_[length] == '\\' ? size_t{2} : size_t{1};
    return length;
  }

  Result<Argument> argument() {
    if (const auto level = bracket_level()) {
      TRY_LET(text, bracketed(*level));
      return Argument{Argument::Kind::kBracket, text};
    }
    if (!rest_.starts_with('"')) return Argument{Argument::Kind::kUnquoted, take(length_until(ends_unquoted_argument))};
    take(1);
    const size_t length = length_until([](char c) { return c == '"'; });
    if (length >= rest_.size()) return fail("{}: a quoted argument opens here and has no closing quote", line_);
    return Argument{Argument::Kind::kQuoted, take(length + 1).substr(0, length)};
  }

  Result<Invocation> invocation() {
    Invocation command{.line = line_};
    command.name =
        to_lower(take(static_cast<size_t>(std::ranges::find_if_not(rest_, is_name_character) - rest_.begin())));
    take(rest_.find_first_not_of(" \t"));
    if (command.name.empty() || take(1) != "(")
      return fail("{}: expected a command, such as add_test(...)", command.line);
    for (int depth = 1;;) {
      TRY(skip_space_and_comments());
      if (rest_.empty()) return fail("{}: {}( has no closing ')'", command.line, command.name);
      if (rest_.starts_with('(') || rest_.starts_with(')')) {
        depth += rest_.starts_with('(') ? 1 : -1;
        const std::string_view parenthesis = take(1);
        if (depth == 0) return command;
        command.arguments.push_back({Argument::Kind::kUnquoted, parenthesis});
        continue;
      }
      TRY_LET(next, argument());
      command.arguments.push_back(next);
      // CMake has old rules for a="b c" and $(name), which are left to it.
      if (!rest_.empty() && std::string_view(" \t\r\n)#").find(rest_.front()) == std::string_view::npos) {
        return fail("{}: expected a space after an argument of {}", line_, command.name);
      }
    }
  }

  std::string_view rest_;
  int line_ = 1;
};

}  // namespace

Result<std::vector<Invocation>> parse_script(std::string_view source) {
  return Parser(source).parse();
}

}  // namespace testberth::ctest
