
#include "platform/command.h"

#include "base/text.h"
#include "platform/files.h"

namespace testberth::platform {

std::vector<std::string> programs_named(const std::string& name, std::string_view search_path,
                                        const std::filesystem::path& base) {
  std::vector<std::string> found;
  std::error_code ignored;
  for (const std::string_view folder : split(search_path, ':')) {
    const std::filesystem::path path = base / folder / name;
    if (!check_access(path, Access::kExecute) && !std::filesystem::is_directory(path, ignored)) found.push_back(path);
  }
  return found;
}

std::optional<std::string> find_program(const std::string& name, std::string_view search_path) {
  std::error_code ignored;
  if (name.find('/') != std::string::npos)
    return std::filesystem::exists(name, ignored) ? std::optional(name) : std::nullopt;
  const auto found = programs_named(name, search_path.empty() ? "/usr/local/bin:/usr/bin:/bin" : search_path);
  return found.empty() ? std::nullopt : std::optional(found.front());
}

std::vector<std::string> shell_command(const std::string& line, const Environment& /*environment*/) {
  return {"/bin/sh", "-c", "--", line};
}

}  // namespace testberth::platform
