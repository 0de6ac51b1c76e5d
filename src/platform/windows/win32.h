// What every file of this folder needs in order to call Windows.
#pragma once

#include <windows.h>

#include <string>
#include <string_view>
#include <system_error>

#include "platform/descriptor.h"
#include "platform/terminal.h"

namespace testberth::platform {

// Windows keeps its handles within 32 bits, so that programs of either width can share them.
inline HANDLE handle_of(int number) {
  return LongToHandle(number);
}
inline HANDLE handle_of(const Descriptor& descriptor) {
  return handle_of(descriptor.get());
}
inline HANDLE handle_of(Stream stream) {
  return GetStdHandle(stream == Stream::kOutput ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE);
}

// Empty for both of the values by which calls fail.
inline Descriptor own(HANDLE handle) {
  return handle == nullptr ? Descriptor() : Descriptor(HandleToLong(handle));
}

Descriptor duplicate(HANDLE handle, bool is_inheritable = false);

inline bool is_signalled(const Descriptor& object, DWORD milliseconds = 0) {
  return WaitForSingleObject(handle_of(object), milliseconds) == WAIT_OBJECT_0;
}

DWORD milliseconds_in(double seconds);

inline double seconds_in(const FILETIME& time) {
  return static_cast<double>(std::uint64_t{time.dwHighDateTime} << 32U | time.dwLowDateTime) / 1e7;
}

std::error_code error_numbered(DWORD number);
inline std::error_code last_error() {
  return error_numbered(GetLastError());
}

// Between UTF-8 and Windows' own text. What is not valid becomes U+FFFD.
std::wstring widen(std::string_view text);
std::string narrow(std::wstring_view text);

std::uint64_t random_number();

constexpr DWORD kLongestPath = 32768;

// Our files never keep another process from reading, writing, renaming or removing them.
constexpr DWORD kShareAll = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

}  // namespace testberth::platform
