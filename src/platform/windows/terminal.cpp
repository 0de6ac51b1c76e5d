#include "platform/terminal.h"

#include <array>

#include "platform/files.h"
#include "platform/pipes.h"
#include "platform/windows/win32.h"

namespace testberth::platform {
namespace {

std::array<bool, 2> is_broken{};

// The console's code page is left as it is, since a compiler's words follow it and ninja looks for some of them.
void write_to_console(HANDLE console, std::string_view text) {
  const std::wstring wide = widen(text);
  DWORD written = 0;
  for (std::wstring_view rest = wide; !rest.empty(); rest.remove_prefix(written)) {
    if (WriteConsoleW(console, rest.data(), static_cast<DWORD>(rest.size()), &written, nullptr) == 0) return;
  }
}

}  // namespace

// One that cannot be made to obey escape codes counts as none.
bool is_terminal(Stream stream) {
  DWORD mode = 0;
  return GetConsoleMode(handle_of(stream), &mode) != 0 &&
         SetConsoleMode(handle_of(stream), mode | ENABLE_PROCESSED_OUTPUT | ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0;
}

TerminalSize terminal_size() {
  CONSOLE_SCREEN_BUFFER_INFO screen{};
  if (GetConsoleScreenBufferInfo(handle_of(Stream::kOutput), &screen) == 0) return {};
  const SMALL_RECT& window = screen.srWindow;
  return {static_cast<size_t>(window.Right - window.Left + 1), static_cast<size_t>(window.Bottom - window.Top + 1)};
}

void write_to(Stream stream, std::string_view text) {
  // What is not UTF-8 is a child's output, in the console's own code page.
  const bool is_utf8 =
      MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text.data(), static_cast<int>(text.size()), nullptr, 0) > 0;
  if (DWORD mode = 0; is_utf8 && GetConsoleMode(handle_of(stream), &mode) != 0)
    return write_to_console(handle_of(stream), text);
  if (!write_all(copy_of(stream), text) && is_piped(stream)) is_broken[static_cast<size_t>(stream)] = true;
}

// Windows tells of a lost reader only by a write that fails.
bool has_lost_reader(Stream stream) {
  return is_broken[static_cast<size_t>(stream)];
}

bool has_written_in_vain() {
  return has_lost_reader(Stream::kOutput);
}

bool has_no_reader() {
  return has_lost_reader(Stream::kOutput);
}

Result<> read_standard_input(const std::function<void(std::string_view)>& consume) {
  return read_pieces(kStandardInput, [&](std::string_view piece) {
    consume(piece);
    return true;
  });
}

}  // namespace testberth::platform
