// Two habits of mingw's runtime that each program has to turn off.
#include <cstring>
#include <cwchar>
#include <string_view>

#include "base/text.h"
#include "platform/windows/win32.h"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the runtime's and the linker's names
extern "C" {

// A * in an argument is a part of a pattern, and no wildcard for files.
int _dowildcard = 0;

// GCC 12 makes a std::filesystem::path from text with this call, which in msvcrt.dll knows no UTF-8. The linker sends
// it here. A character beyond 16 bits takes two calls: one for its first three bytes, and one for its last.
size_t __wrap_mbrtowc(wchar_t* wide, const char* text, size_t size, std::mbstate_t* state) {
  static_assert(sizeof *state >= sizeof *wide);
  wchar_t second_half = 0;
  std::memcpy(&second_half, state, sizeof second_half);
  *state = {};
  if (second_half != 0) {
    *wide = second_half;
    return 1;
  }
  size_t length = 1;
  if (static_cast<unsigned char>(*text) < 0x80) {
    *wide = static_cast<unsigned char>(*text);
    return *text == '\0' ? 0 : length;
  }
  while (length < std::min<size_t>(size, 4) && testberth::continues_a_character(text[length])) ++length;
  const std::wstring units = testberth::platform::widen({text, length});
  *wide = units.front();
  if (!IS_HIGH_SURROGATE(units.front())) return length;
  std::memcpy(state, &units[1], sizeof second_half);
  return length - 1;
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
