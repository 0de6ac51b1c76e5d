#include "platform/windows/win32.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

namespace testberth::platform {
namespace {

// mingw's own has no words for an error whose message names a file.
class Errors final : public std::error_category {
 public:
  [[nodiscard]] const char* name() const noexcept override { return "Windows"; }

  [[nodiscard]] std::string message(int number) const override {
    std::array<wchar_t, 512> text{};
    FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK, nullptr,
                   static_cast<DWORD>(number), 0, text.data(), static_cast<DWORD>(text.size()), nullptr);
    std::string words = narrow(text.data());
    words.erase(words.find_last_not_of(" .\r\n") + 1);
    if (const size_t file = words.find("%1"); file != std::string::npos) words.replace(file, 2, "it");
    return words.empty() ? "error " + std::to_string(number) : words;
  }

  [[nodiscard]] std::error_condition default_error_condition(int number) const noexcept override {
    return std::system_category().default_error_condition(number);
  }
};

}  // namespace

std::error_code error_numbered(DWORD number) {
  static const Errors kErrors;
  return {static_cast<int>(number), kErrors};
}

Descriptor duplicate(HANDLE handle, bool is_inheritable) {
  HANDLE copy = nullptr;
  if (handle == INVALID_HANDLE_VALUE) return {};  // it also stands for this process
  DuplicateHandle(GetCurrentProcess(), handle, GetCurrentProcess(), &copy, 0, is_inheritable ? TRUE : FALSE,
                  DUPLICATE_SAME_ACCESS);
  return own(copy);
}

DWORD milliseconds_in(double seconds) {
  return static_cast<DWORD>(std::clamp(std::ceil(seconds * 1000), 0.0, double{INFINITE}));
}

std::wstring widen(std::string_view text) {
  std::wstring wide(text.size(), L'\0');
  const auto size = static_cast<int>(text.size());
  wide.resize(static_cast<size_t>(MultiByteToWideChar(CP_UTF8, 0, text.data(), size, wide.data(), size)));
  return wide;
}

std::string narrow(std::wstring_view text) {
  std::string bytes(3 * text.size(), '\0');
  const auto size = static_cast<int>(text.size());
  bytes.resize(static_cast<size_t>(
      WideCharToMultiByte(CP_UTF8, 0, text.data(), size, bytes.data(), 3 * size, nullptr, nullptr)));
  return bytes;
}

std::uint64_t random_number() {
  std::random_device device;
  return std::uint64_t{device()} << 32U | device();
}

}  // namespace testberth::platform
