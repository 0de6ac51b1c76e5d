#pragma once

#include <optional>

#include "platform/pipes.h"
#include "platform/windows/win32.h"

namespace testberth::platform {

// One operation on a pipe that was opened with FILE_FLAG_OVERLAPPED. If it is still under way at the end, it is
// cancelled.
class Overlapped {
 public:
  explicit Overlapped(const Descriptor& pipe) : pipe_(handle_of(pipe)) {}
  Overlapped(const Overlapped&) = delete;
  Overlapped& operator=(const Overlapped&) = delete;
  ~Overlapped();

  // Each begins the operation. event() is signalled once that has ended, well or not.
  void read(void* data, size_t size);
  void write(const void* data, size_t size);
  void accept();

  // Ends when there is something to read, or the other end is gone.
  void await_data() { read(&state_, 0); }

  [[nodiscard]] const Descriptor& event() const { return event_; }

  // Waits for the end. None if it failed.
  std::optional<size_t> finish();

 private:
  OVERLAPPED* begin();
  void note_start(BOOL is_done);

  HANDLE pipe_;
  Descriptor event_ = own(CreateEventW(nullptr, TRUE, FALSE, nullptr));
  OVERLAPPED state_{};
  bool is_under_way_ = false;
};

// An instance of a named pipe, for overlapped use. `mode` has its direction.
Descriptor create_named_pipe(const std::string& name, DWORD mode);

// A channel that goes both ways. The child's end is an ordinary one.
Result<Channel> make_two_way_pipe();

}  // namespace testberth::platform
