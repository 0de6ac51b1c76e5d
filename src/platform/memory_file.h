#pragma once

#include <string>

#include "platform/descriptor.h"

namespace testberth::platform {

// A small file that other processes of this user can write to by name, and that leaves nothing behind.
class MemoryFile {
 public:
  MemoryFile();
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile();

  // Empty if the file could not be made.
  [[nodiscard]] const std::string& path() const { return path_; }

  // Its first 8 KiB.
  [[nodiscard]] std::string read() const;

 private:
  static constexpr size_t kLongest = 8192;

  Descriptor file_;  // where it has no name of its own
  std::string path_;
};

}  // namespace testberth::platform
