#include "sources/commands/commands_source.h"

#include "platform/command.h"
#include "sources/plain_source.h"
#include "suite/input_file.h"

namespace testberth::commands {
namespace {

class CommandsSource final : public sources::PlainSource {
 public:
  CommandsSource(suite::Workspace workspace, bool reruns_failed, std::string file)
      : PlainSource(std::move(workspace), reruns_failed), file_(std::move(file)) {}

 private:
  Result<std::vector<Test>> read_tests(const sources::Query& query, sources::Suite& /*suite*/) override {
    const std::string name = file_ == "-" ? "standard input" : file_;
    TRY_LET(text, suite::read_input_file(file_ == "-" ? platform::kStandardInput : file_));
    std::vector<Test> tests;
    size_t number = 0;
    for (size_t begin = 0, end = 0; begin < text.size(); begin = end + 1) {
      end = std::min(text.find('\n', begin), text.size());
      const std::string line(trim(std::string_view(text).substr(begin, end - begin)));
      const std::string place = fmt::format("{}:{}", name, ++number);
      if (line.empty() || line.starts_with('#')) continue;
      TRY(check_line(line, place));
      tests.push_back({.name = line,
                       .command = platform::shell_command(line, query.environment),
                       .directory = workspace().directory,
                       .declared_at = place});
    }
    if (tests.empty()) return fail("{} has no commands", name);
    return tests;
  }

  // The shell would run a part of such a line, and that might pass.
  static Result<> check_line(std::string_view line, const std::string& place) {
    if (line.find('\0') != std::string_view::npos)
      return fail("{}: this line has a NUL; save the file as UTF-8", place);
    if (line.find('\r') != std::string_view::npos)
      return fail("{}: this line has a CR with no LF; save the file with LF or CRLF", place);
    constexpr char kGoesOn = platform::kConventions.line_continuation;
    if ((line.size() - (line.find_last_not_of(kGoesOn) + 1)) % 2 == 1) {
      return fail("{}: this line ends in a {}, and a command must be on one line", place,
                  kGoesOn == '^' ? "caret" : "backslash");
    }
    return {};
  }

  std::string file_;
};

}  // namespace

Result<std::unique_ptr<sources::TestSource>> open_source(const std::string& file, const std::string& directory,
                                                         bool reruns_failed) {
  TRY_LET(workspace, sources::plain_workspace(directory, SuiteKind::kCommands));
  const std::error_code refusal =
      file == "-" ? std::error_code() : platform::check_access(file, platform::Access::kRead);
  if (refusal) return fail("cannot read {}: {}", file, refusal.message());
  return std::make_unique<CommandsSource>(std::move(workspace), reruns_failed, file);
}

}  // namespace testberth::commands
