// Locks between processes. Each lasts until its descriptor is closed, however its holder ends.
#pragma once

#include <cstdint>
#include <filesystem>

#include "base/units.h"
#include "platform/descriptor.h"

namespace testberth::platform {

// Empty if another still has the lock after `patience`, or if the file system has no locks.
Descriptor lock_folder(const std::filesystem::path& folder, Seconds patience = 0);

// A mark is a number on a file that any number of processes may hold at once.
Descriptor hold_mark(const std::filesystem::path& file, std::int64_t mark);

// False if that cannot be told.
bool is_mark_free(const std::filesystem::path& file, std::int64_t mark);

}  // namespace testberth::platform
