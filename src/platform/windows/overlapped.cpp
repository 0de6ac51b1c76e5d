#include "platform/windows/overlapped.h"

#include <utility>

namespace testberth::platform {

Overlapped::~Overlapped() {
  if (is_under_way_) CancelIoEx(pipe_, &state_);
  finish();  // until then the system may write to `state_`
}

OVERLAPPED* Overlapped::begin() {
  finish();
  state_ = {};
  state_.hEvent = handle_of(event_);
  ResetEvent(state_.hEvent);
  return &state_;
}

void Overlapped::note_start(BOOL is_done) {
  is_under_way_ = is_done != 0 || GetLastError() == ERROR_IO_PENDING;
  if (!is_under_way_) SetEvent(state_.hEvent);
}

void Overlapped::read(void* data, size_t size) {
  note_start(ReadFile(pipe_, data, static_cast<DWORD>(size), nullptr, begin()));
}

void Overlapped::write(const void* data, size_t size) {
  note_start(WriteFile(pipe_, data, static_cast<DWORD>(size), nullptr, begin()));
}

void Overlapped::accept() {
  note_start(ConnectNamedPipe(pipe_, begin()));
}

std::optional<size_t> Overlapped::finish() {
  DWORD size = 0;
  if (!std::exchange(is_under_way_, false) || GetOverlappedResult(pipe_, &state_, &size, TRUE) == 0)
    return std::nullopt;
  return size;
}

}  // namespace testberth::platform
