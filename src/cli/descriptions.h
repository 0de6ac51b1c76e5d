#pragma once

#include <string_view>

namespace testberth::cli {

// What `COMMAND --help` and the man page say of a command. Lines that begin with a space are to be kept as they are.
std::string_view description_of(std::string_view command);

}  // namespace testberth::cli
