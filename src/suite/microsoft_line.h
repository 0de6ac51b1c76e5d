// Command lines for cl, link and their clang counterparts.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "suite/compile_line.h"

namespace testberth::suite {

// None if the line is for another tool.
std::optional<CompileLine> read_microsoft_line(const std::vector<std::string>& command);

}  // namespace testberth::suite
