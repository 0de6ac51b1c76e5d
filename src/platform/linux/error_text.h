#pragma once

#include <cerrno>
#include <string>
#include <system_error>

namespace testberth::platform {

// By default, of the last failed system call.
inline std::string error_text(int number = errno) {
  return std::generic_category().message(number);
}

}  // namespace testberth::platform
