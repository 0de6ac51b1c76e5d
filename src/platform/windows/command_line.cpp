#include "platform/windows/command_line.h"

#include <algorithm>

#include "base/text.h"

namespace testberth::platform {
namespace {

// Backslashes are plain, unless a quote follows them. A batch file is read by cmd.exe, to which more signs mean
// something.
std::string in_quotes(const std::string& argument, bool is_for_batch_file = false) {
  if (!argument.empty() &&
      argument.find_first_of(is_for_batch_file ? " \t\n\v\"&|<>^()" : " \t\n\v\"") == std::string::npos)
    return argument;
  std::string text = "\"";
  size_t backslashes = 0;
  for (const char c : argument) {
    if (c == '"') text.append(backslashes + 1, '\\');
    backslashes = c == '\\' ? backslashes + 1 : 0;
    text += c;
  }
  return text.append(backslashes, '\\') + '"';
}

}  // namespace

bool is_batch_file(const std::string& program) {
  const std::string name = to_lower(program);
  return name.ends_with(".bat") || name.ends_with(".cmd");
}

std::string command_line_of(const std::vector<std::string>& arguments) {
  // cmd.exe would take a slash in its own name, or in a batch file's, for a flag.
  std::string program = arguments.front();
  std::ranges::replace(program, '/', '\\');
  std::string line = in_quotes(program);
  const bool is_for_shell = arguments.size() == kShellFlags.size() + 2 &&
                            std::equal(kShellFlags.begin(), kShellFlags.end(), arguments.begin() + 1);
  for (size_t i = 1; i < arguments.size(); ++i)
    line += ' ' + (is_for_shell && i + 1 == arguments.size() ? '"' + arguments[i] + '"'
                                                             : in_quotes(arguments[i], is_batch_file(program)));
  return line;
}

}  // namespace testberth::platform
