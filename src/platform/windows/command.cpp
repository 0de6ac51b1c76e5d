#include "platform/command.h"

#include "base/paths.h"
#include "base/text.h"
#include "platform/windows/command_line.h"

namespace testberth::platform {
namespace {

namespace fs = std::filesystem;

// A bare name is tried last, since a script for a Unix shell often lies beside the program of its name.
std::optional<std::string> program_at(const fs::path& path) {
  const std::string ending = to_lower(path.extension().string());
  const bool has_ending = ending == ".exe" || ending == ".com" || is_batch_file(path_text(path));
  for (const char* added : {".com", ".exe", ".bat", ".cmd", ""}) {
    std::error_code ignored;
    const fs::path file = fs::path(path) += added;
    if ((!has_ending || *added == '\0') && fs::is_regular_file(file, ignored)) return path_text(file);
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string> programs_named(const std::string& name, std::string_view search_path, const fs::path& base) {
  std::vector<std::string> found;
  for (const std::string_view listed : split(search_path, ';')) {
    std::string folder(listed);
    std::erase(folder, '"');
    if (auto program = program_at(base / folder / name)) found.push_back(std::move(*program));
  }
  return found;
}

std::optional<std::string> find_program(const std::string& name, std::string_view search_path) {
  if (fs::path(name).has_parent_path()) return program_at(name);
  const auto found = programs_named(name, search_path);
  return found.empty() ? program_at(name) : std::optional(found.front());  // cmd.exe looks in this folder too
}

std::vector<std::string> shell_command(const std::string& line, const Environment& environment) {
  const std::string shell = value_of(environment, "ComSpec");
  std::vector<std::string> command{shell.empty() ? "cmd.exe" : shell};
  command.insert(command.end(), kShellFlags.begin(), kShellFlags.end());
  command.push_back(line);
  return command;
}

}  // namespace testberth::platform
