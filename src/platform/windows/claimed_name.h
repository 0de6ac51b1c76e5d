// It needs no C++ library, since the probes use it too.
#pragma once

#include <windows.h>

namespace testberth::platform {

// Holds a name for as long as the handle is open, however its holder ends. Null if another has it.
inline HANDLE claim_name(const char* name) {
  HANDLE event = CreateEventA(nullptr, TRUE, FALSE, name);
  if (event == nullptr || GetLastError() != ERROR_ALREADY_EXISTS) return event;
  CloseHandle(event);
  return nullptr;
}

}  // namespace testberth::platform
