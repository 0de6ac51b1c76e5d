#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "platform/environment.h"

namespace testberth::platform {

struct Command {
  std::vector<std::string> arguments;
  std::vector<std::string> environment;
  std::string directory;            // empty: ours
  bool stays_in_our_group = false;  // and keeps our terminal, and the signals that we were started ignoring
};

// The programs of that name in the folders of `search_path`, in its order. A relative folder is taken from `base`.
std::vector<std::string> programs_named(const std::string& name, std::string_view search_path,
                                        const std::filesystem::path& base = {});

// As a shell does: a name with a folder stands for itself. None if there is no such file.
std::optional<std::string> find_program(const std::string& name, std::string_view search_path);

// Has the system's shell run one line.
std::vector<std::string> shell_command(const std::string& line, const Environment& environment);

}  // namespace testberth::platform
