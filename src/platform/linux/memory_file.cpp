#include "platform/memory_file.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

namespace testberth::platform {

MemoryFile::MemoryFile()
    : file_(memfd_create("testberth", MFD_CLOEXEC)),
      path_(file_ ? fmt::format("/proc/{}/fd/{}", getpid(), file_.get()) : "") {}

MemoryFile::~MemoryFile() = default;

std::string MemoryFile::read() const {
  std::string text(kLongest, '\0');
  text.resize(static_cast<size_t>(std::max<ssize_t>(pread(file_.get(), text.data(), text.size(), 0), 0)));
  return text;
}

}  // namespace testberth::platform
