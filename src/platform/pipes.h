// What leads from a child process to us.
#pragma once

#include <optional>
#include <span>

#include "base/error.h"
#include "platform/descriptor.h"
#include "platform/terminal.h"

namespace testberth::platform {

struct Channel {
  Descriptor ours;
  Descriptor theirs;
};

Result<Channel> make_pipe();      // we read from it, and the child writes
Result<Channel> make_terminal();  // as a pipe, and it passes bytes on unchanged

// From an end that a loop watches, without waiting. None once the other end is closed and all is read.
std::optional<size_t> read_waiting(const Descriptor& end, std::span<char> buffer);
size_t count_waiting(const Descriptor& end);

// Of our own streams.
Descriptor copy_of(Stream stream);
bool is_piped(Stream stream);
bool has_lost_reader(Stream stream);
bool are_streams_one_file();

}  // namespace testberth::platform
