#include "platform/pipes.h"

#include <algorithm>

#include "platform/shared_library.h"
#include "platform/windows/overlapped.h"

namespace testberth::platform {
namespace {

// The pipes that have no name cannot be overlapped.
Result<Channel> make_channel(DWORD our_mode, DWORD their_access) {
  const std::string name = fmt::format(R"(\\.\pipe\testberth-{:016x})", random_number());
  Channel ends{create_named_pipe(name, our_mode | FILE_FLAG_FIRST_PIPE_INSTANCE)};
  if (ends.ours) ends.theirs = own(CreateFileA(name.c_str(), their_access, 0, nullptr, OPEN_EXISTING, 0, nullptr));
  if (!ends.theirs) return fail("cannot create a pipe: {}", last_error().message());
  return ends;
}

}  // namespace

Descriptor create_named_pipe(const std::string& name, DWORD mode) {
  constexpr DWORD kSize = 1 << 16;
  return own(CreateNamedPipeA(name.c_str(), mode | FILE_FLAG_OVERLAPPED, PIPE_TYPE_BYTE | PIPE_REJECT_REMOTE_CLIENTS,
                              PIPE_UNLIMITED_INSTANCES, kSize, kSize, 0, nullptr));
}

// Some runtimes ask a pipe what it is before they write to it.
Result<Channel> make_pipe() {
  return make_channel(PIPE_ACCESS_INBOUND, GENERIC_WRITE | FILE_READ_ATTRIBUTES);
}

Result<Channel> make_two_way_pipe() {
  return make_channel(PIPE_ACCESS_DUPLEX, GENERIC_READ | GENERIC_WRITE);
}

Result<Channel> make_terminal() {
  return fail("Windows has no terminal that passes output on unchanged");
}

std::optional<size_t> read_waiting(const Descriptor& end, std::span<char> buffer) {
  DWORD waiting = 0;
  if (PeekNamedPipe(handle_of(end), nullptr, 0, nullptr, &waiting, nullptr) == 0) return std::nullopt;
  if (waiting == 0) return 0;
  Overlapped reading(end);
  reading.read(buffer.data(), std::min<size_t>(waiting, buffer.size()));
  return reading.finish();
}

size_t count_waiting(const Descriptor& end) {
  DWORD waiting = 0;
  PeekNamedPipe(handle_of(end), nullptr, 0, nullptr, &waiting, nullptr);
  return waiting;
}

Descriptor copy_of(Stream stream) {
  return duplicate(handle_of(stream));
}

bool is_piped(Stream stream) {
  return GetFileType(handle_of(stream)) == FILE_TYPE_PIPE;
}

// Some runtimes lend their children one handle for both, and others a copy.
bool are_streams_one_file() {
  if (is_terminal(Stream::kOutput) && is_terminal(Stream::kErrors)) return true;
  using Compare = BOOL(WINAPI*)(HANDLE, HANDLE);
  const auto library = SharedLibrary::find_loaded("kernelbase.dll");  // mingw has no import library for it
  const Compare compare = library ? library->function<Compare>("CompareObjectHandles") : nullptr;
  return compare != nullptr && compare(handle_of(Stream::kOutput), handle_of(Stream::kErrors)) != 0;
}

}  // namespace testberth::platform
