#pragma once

#include <string>

#include "platform/descriptor.h"

namespace testberth::platform {

// A small file that other processes of this user can write to by name, and that leaves nothing behind.
class MemoryFile {
 public:
  MemoryFile();

  // Empty if the file could not be made.
  [[nodiscard]] std::string path() const;

  // Its first 8 KiB.
  [[nodiscard]] std::string read() const;

 private:
  Descriptor file_;
};

}  // namespace testberth::platform
