#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace testberth::platform {

// After these, cmd.exe takes one pair of quotes off the rest of its line and reads that by rules of its own.
constexpr auto kShellFlags = std::to_array<std::string_view>({"/d", "/s", "/c"});

bool is_batch_file(const std::string& program);

// One line that the C runtime splits into these arguments again.
std::string command_line_of(const std::vector<std::string>& arguments);

}  // namespace testberth::platform
